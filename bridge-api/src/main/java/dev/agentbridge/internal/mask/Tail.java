package dev.agentbridge.internal.mask;

import java.nio.ByteBuffer;
import java.util.Arrays;

/** The last so many bytes of a stream. Not thread-safe. */
final class Tail {
    private final byte[] ring;
    private long total;

    Tail(int size) {
        this.ring = new byte[size];
    }

    void add(byte[] bytes, int length) {
        int done = 0;
        while (done < length) {
            int at = (int) (total % ring.length);
            int count = Math.min(length - done, ring.length - at);
            System.arraycopy(bytes, done, ring, at, count);
            done += count;
            total += count;
        }
    }

    /** How many bytes the stream has had. */
    long total() {
        return total;
    }

    byte[] bytes() {
        if (total <= ring.length) {
            return Arrays.copyOf(ring, (int) total);
        }
        int oldest = (int) (total % ring.length);
        return ByteBuffer.allocate(ring.length)
                .put(ring, oldest, ring.length - oldest)
                .put(ring, 0, oldest)
                .array();
    }
}
