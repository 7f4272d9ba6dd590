package dev.agentbridge.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.charset.Charset;
import java.nio.charset.CharsetEncoder;

/** Passes UTF-8 on to a console with another character set. What that lacks is spelled out as in JSON, where a question mark would hide it. Not thread-safe. */
final class ConsoleStream extends OutputStream {
    private final ByteArrayOutputStream line = new ByteArrayOutputStream();
    private final OutputStream console;
    private final CharsetEncoder encoder;

    ConsoleStream(OutputStream console, Charset charset) {
        this.console = console;
        this.encoder = charset.newEncoder();
    }

    @Override
    public void write(int b) throws IOException {
        line.write(b);
        if (b == '\n') {
            flush();
        }
    }

    @Override
    public void flush() throws IOException {
        String shown = line.toString(UTF_8)
                .codePoints()
                .mapToObj(Character::toString)
                .map(character -> encoder.canEncode(character) ? character : spelledOut(character))
                .collect(joining());
        line.reset();
        console.write(shown.getBytes(encoder.charset()));
    }

    private static String spelledOut(String character) {
        return character.chars().mapToObj("\\u%04x"::formatted).collect(joining());
    }
}
