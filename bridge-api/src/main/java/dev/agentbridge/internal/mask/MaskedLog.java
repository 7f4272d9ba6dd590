package dev.agentbridge.internal.mask;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.Closeable;
import java.io.IOException;
import java.io.OutputStream;
import java.util.Arrays;
import java.util.BitSet;
import org.jspecify.annotations.Nullable;

/**
 * Keeps both ends of a stream, masked. The start is written as it arrives; the end is held in memory until the stream
 * closes, so nothing unmasked reaches the sink. Bytes are handled as Latin-1, which leaves any encoding intact.
 */
public final class MaskedLog implements Closeable {
    private static final int LONGEST_UNFINISHED_LINE = 4 * Masker.LONGEST_SECRET;
    private static final int LONGEST_TAIL = 1 << 20;
    private static final int ROOM_FOR_NOTE = 64;

    private final OutputStream sink;
    private final Masker masker;
    private final int tailSize;
    private final StringBuilder unfinished = new StringBuilder();
    private long headRoom;
    private @Nullable Tail tail;
    private @Nullable IOException failure;
    private boolean closed;

    public MaskedLog(OutputStream sink, Masker masker, long mostBytes) {
        this.sink = sink;
        this.masker = masker;
        this.tailSize = (int) Math.min(LONGEST_TAIL, mostBytes / 2);
        this.headRoom = Math.max(0, mostBytes - tailSize - ROOM_FOR_NOTE);
    }

    /** Never throws, since a log that cannot be written must not stop the agent. Closing reports the failure. */
    public synchronized void write(byte[] bytes, int length) {
        if (closed) {
            return;
        }
        if (tail != null) {
            tail.add(bytes, length);
            return;
        }
        String chunk = new String(bytes, 0, length, ISO_8859_1);
        unfinished.append(chunk);
        if (chunk.indexOf('\n') >= 0 || unfinished.length() > LONGEST_UNFINISHED_LINE) {
            writeHead(safeEnd());
        }
    }

    @Override
    public synchronized void close() throws IOException {
        if (closed) {
            return;
        }
        closed = true;
        if (tail == null) {
            writeHead(unfinished.length());
        }
        if (tail != null) {
            writeTail(tail);
        }
        sink.close();
        if (failure != null) {
            throw failure;
        }
    }

    /** How much of the buffer can be masked now. The rest may be the start of a secret whose end has not arrived. */
    private int safeEnd() {
        if (unfinished.length() > LONGEST_UNFINISHED_LINE) {
            int key = unfinished.lastIndexOf(Masker.KEY_START);
            int end = unfinished.length() - Masker.LONGEST_SECRET;
            return key > end - Masker.LONGEST_SECRET ? Math.min(key, end) : end;
        }
        int end = unfinished.lastIndexOf("\n") + 1;
        int key = unfinished.lastIndexOf(Masker.KEY_START, end);
        int keyEnd = key < 0 ? 0 : unfinished.indexOf(Masker.KEY_END, key);
        boolean keyIsOpen = key >= 0 && (keyEnd < 0 || keyEnd >= end) && end - key < Masker.LONGEST_SECRET;
        return keyIsOpen ? unfinished.lastIndexOf("\n", key) + 1 : end;
    }

    private void writeHead(int end) {
        if (end == 0) {
            return;
        }
        String text = unfinished.toString();
        BitSet secrets = masker.secretsIn(text);
        int cut = end;
        // A cut that is forced by length may fall anywhere, even between two lines of a key.
        if (end < text.length() && text.length() > LONGEST_UNFINISHED_LINE) {
            // Never cut between a secret and the words that give it away, such as "Bearer".
            for (int next = secrets.nextSetBit(cut); next >= 0 && next < cut + 256; next = secrets.nextSetBit(cut)) {
                cut = secrets.nextClearBit(next);
            }
            cut = cut < text.length() ? cut : Math.max(0, secrets.previousClearBit(cut - 1) - 256);
            cut = Math.max(cut, end / 2);
        }
        byte[] masked = Masker.replace(text, secrets, cut).getBytes(ISO_8859_1);
        int fits = (int) Math.min(masked.length, headRoom);
        emit(masked, 0, fits);
        headRoom -= fits;
        unfinished.delete(0, cut);
        if (fits < masked.length) {
            tail = new Tail(tailSize + Masker.LONGEST_SECRET);
            tail.add(Arrays.copyOfRange(masked, fits, masked.length), masked.length - fits);
            tail.add(unfinished.toString().getBytes(ISO_8859_1), unfinished.length());
            unfinished.setLength(0);
        }
    }

    private void writeTail(Tail kept) {
        String text = new String(kept.bytes(), ISO_8859_1);
        BitSet secrets = masker.secretsIn(text);
        // More than the tail was kept, only so that a secret that starts just before the tail is still recognised.
        int start = Math.max(0, text.length() - tailSize);
        byte[] masked = Masker.replace(text.substring(start), secrets.get(start, text.length()), text.length() - start)
                .getBytes(ISO_8859_1);
        int excess = Math.max(0, masked.length - tailSize);
        long leftOut = kept.total() - (text.length() - start) + excess;
        if (leftOut > 0) {
            byte[] note = ("\n[" + leftOut + " bytes left out]\n").getBytes(ISO_8859_1);
            emit(note, 0, note.length);
        }
        emit(masked, excess, masked.length - excess);
    }

    private void emit(byte[] bytes, int offset, int length) {
        try {
            if (failure == null) {
                sink.write(bytes, offset, length);
            }
        } catch (IOException e) {
            failure = e;
        }
    }
}
