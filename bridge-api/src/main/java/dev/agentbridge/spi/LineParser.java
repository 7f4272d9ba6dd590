package dev.agentbridge.spi;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;

/**
 * A parser for agents that print a line at a time. Lines end in LF or CRLF. An enormous line is shortened before it is
 * handed over: each JSON string in it keeps its first mebibyte, so a JSON line stays valid. Not thread-safe.
 */
@SuppressWarnings("this-escape") // The splitters call back only when they are fed.
public abstract class LineParser implements OutputParser {
    private final LineSplitter stdout =
            new LineSplitter((bytes, offset, length) -> onStdout(new Line(bytes, offset, length)));
    private final LineSplitter stderr =
            new LineSplitter((bytes, offset, length) -> onStderr(new Line(bytes, offset, length)));

    /** For subclasses. */
    protected LineParser() {}

    /** Takes a line of standard output. */
    protected abstract void onStdout(Line line);

    /** Takes a line of standard error, and by default ignores it. */
    protected void onStderr(Line line) {}

    /** Called after the last line. */
    protected void onEnd() {}

    @Override
    public final void stdout(byte[] bytes, int offset, int length) {
        stdout.accept(bytes, offset, offset + length);
    }

    @Override
    public final void stderr(byte[] bytes, int offset, int length) {
        stderr.accept(bytes, offset, offset + length);
    }

    @Override
    public final void end() {
        stdout.flush();
        stderr.flush();
        onEnd();
    }

    /** One line without its ending. It is valid only during the call that receives it. */
    public static final class Line {
        private final byte[] bytes;
        private final int offset;
        private final int length;

        private Line(byte[] bytes, int offset, int length) {
            this.bytes = bytes;
            this.offset = offset;
            this.length = length;
        }

        /** The line read as UTF-8, with invalid bytes replaced. */
        public String text() {
            return new String(bytes, offset, length, UTF_8);
        }

        /** The line's bytes, in a buffer that has an array and shares it with the parser. */
        public ByteBuffer bytes() {
            return ByteBuffer.wrap(bytes, offset, length);
        }
    }
}
