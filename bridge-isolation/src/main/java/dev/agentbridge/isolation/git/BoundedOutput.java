package dev.agentbridge.isolation.git;

import java.io.IOException;
import java.io.OutputStream;

/** A stream that takes only so many bytes from a program. Not thread-safe. */
public final class BoundedOutput extends OutputStream {
    private final OutputStream kept;
    private final boolean failsWhenFull;
    private long room;

    private BoundedOutput(OutputStream kept, long room, boolean failsWhenFull) {
        this.kept = kept;
        this.room = room;
        this.failsWhenFull = failsWhenFull;
    }

    /** Passes the first bytes on, and drops the rest. */
    public static OutputStream keepingFirst(long bytes, OutputStream kept) {
        return new BoundedOutput(kept, bytes, false);
    }

    /** Keeps nothing, and fails on the first byte too many. */
    public static OutputStream failingAfter(long bytes) {
        return new BoundedOutput(nullOutputStream(), bytes, true);
    }

    @Override
    public void write(int b) throws IOException {
        write(new byte[] {(byte) b}, 0, 1);
    }

    @Override
    public void write(byte[] bytes, int offset, int length) throws IOException {
        if (failsWhenFull && length > room) {
            throw new IOException("there is too much of it");
        }
        int fitting = (int) Math.min(length, room);
        kept.write(bytes, offset, fitting);
        room -= fitting;
    }
}
