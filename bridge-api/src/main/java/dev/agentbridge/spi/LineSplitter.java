package dev.agentbridge.spi;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.util.Arrays;

/** Cuts a byte stream into lines of bounded size. The lines do not depend on how the stream is chunked. */
final class LineSplitter {
    private static final int MIB = 1 << 20;
    private static final int WHOLE_LINE = MIB;
    private static final int LONGEST_STRING = MIB + 64 * 1024;
    private static final int CROWDED_LINE = 3 * MIB;
    private static final int LONGEST_STRING_WHEN_CROWDED = 4096;
    private static final int LONGEST_LINE = 4 * MIB;
    private static final byte[] CUT_MARK = "[cut]".getBytes(UTF_8);
    private static final VarHandle WORDS = MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);

    interface Sink {
        void line(byte[] bytes, int offset, int length);
    }

    private final Sink sink;
    private byte[] held = new byte[256];
    private int length;

    private boolean shortening;
    private boolean inString;
    private boolean afterBackslash;
    private int hexDigitsLeft;
    private int stringLength;
    private boolean cutting;

    LineSplitter(Sink sink) {
        this.sink = sink;
    }

    void accept(byte[] bytes, int from, int to) {
        int start = from;
        for (int end = newline(bytes, start, to); end >= 0; end = newline(bytes, start, to)) {
            if (length == 0 && end - start <= WHOLE_LINE) {
                deliver(bytes, start, end - start);
            } else {
                hold(bytes, start, end);
                flush();
            }
            start = end + 1;
        }
        hold(bytes, start, to);
    }

    void flush() {
        if (length > 0) {
            deliver(held, 0, length);
        }
        if (shortening) {
            held = new byte[256];
        }
        length = hexDigitsLeft = 0;
        shortening = inString = afterBackslash = cutting = false;
    }

    private void deliver(byte[] bytes, int offset, int count) {
        sink.line(bytes, offset, count > 0 && bytes[offset + count - 1] == '\r' ? count - 1 : count);
    }

    private void hold(byte[] bytes, int from, int to) {
        if (!shortening && length + (to - from) <= WHOLE_LINE) {
            makeRoom(to - from);
            System.arraycopy(bytes, from, held, length, to - from);
            length += to - from;
            return;
        }
        if (!shortening) {
            shortening = true;
            byte[] start = Arrays.copyOf(held, length);
            length = 0;
            shorten(start, 0, start.length);
        }
        shorten(bytes, from, to);
    }

    /** Keeps everything but the ends of long JSON strings, which are cut between characters and escapes. */
    private void shorten(byte[] bytes, int from, int to) {
        for (int i = from; i < to && length < LONGEST_LINE; i++) {
            byte b = bytes[i];
            if (afterBackslash) {
                afterBackslash = false;
                hexDigitsLeft = b == 'u' ? 4 : 0;
            } else if (hexDigitsLeft > 0) {
                hexDigitsLeft--;
            } else if (b == '"') {
                inString = !inString;
                stringLength = 0;
                cutting = false;
            } else if (inString) {
                afterBackslash = b == '\\';
                if (!cutting && isTooLongAt(b)) {
                    cutting = true;
                    for (byte mark : CUT_MARK) {
                        keep(mark);
                    }
                }
            }
            if (!cutting) {
                keep(b);
                stringLength++;
            }
        }
    }

    private boolean isTooLongAt(byte next) {
        int excess = stringLength - (length > CROWDED_LINE ? LONGEST_STRING_WHEN_CROWDED : LONGEST_STRING);
        boolean continuesCharacter = (next & 0xC0) == 0x80;
        return excess >= (continuesCharacter ? 4 : 0);
    }

    private void keep(byte b) {
        makeRoom(1);
        held[length++] = b;
    }

    private void makeRoom(int more) {
        if (length + more > held.length) {
            held = Arrays.copyOf(held, Math.max(length + more, held.length * 2));
        }
    }

    /** Looks at eight bytes at a time, since every byte of output passes through here. */
    private static int newline(byte[] bytes, int from, int to) {
        int i = from;
        for (; i + Long.BYTES <= to; i += Long.BYTES) {
            long zeroAtNewline = (long) WORDS.get(bytes, i) ^ 0x0A0A0A0A0A0A0A0AL;
            long found = (zeroAtNewline - 0x0101010101010101L) & ~zeroAtNewline & 0x8080808080808080L;
            if (found != 0) {
                return i + Long.numberOfTrailingZeros(found) / Byte.SIZE;
            }
        }
        for (; i < to; i++) {
            if (bytes[i] == '\n') {
                return i;
            }
        }
        return -1;
    }
}
