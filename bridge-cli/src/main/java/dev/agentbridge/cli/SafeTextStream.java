package dev.agentbridge.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.agentbridge.model.SafeText;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;

/** Passes UTF-8 text of any size through {@link SafeText#lines}: a line at a time, and a long line in pieces. */
final class SafeTextStream extends OutputStream {
    private static final int PIECE = 64 * 1024;
    private static final int LONGEST_CHARACTER = 4;

    private final ByteArrayOutputStream piece = new ByteArrayOutputStream();
    private final OutputStream out;

    SafeTextStream(OutputStream out) {
        this.out = out;
    }

    @Override
    public void write(int b) throws IOException {
        boolean continuesCharacter = (b & 0xc0) == 0x80;
        if (piece.size() >= PIECE + (continuesCharacter ? LONGEST_CHARACTER : 0)) {
            passOn();
        }
        piece.write(b);
        if (b == '\n') {
            passOn();
        }
    }

    /** Writes the last line, and leaves the stream below open. */
    @Override
    public void close() throws IOException {
        passOn();
    }

    private void passOn() throws IOException {
        out.write(SafeText.lines(piece.toString(UTF_8)).getBytes(UTF_8));
        piece.reset();
    }
}
