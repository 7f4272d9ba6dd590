package dev.agentbridge.internal.transfer;

import dev.agentbridge.internal.os.Disk;
import dev.agentbridge.internal.os.Trash;
import dev.agentbridge.internal.store.StateDirectory;
import java.io.IOException;
import java.nio.file.Path;

/** Temporary directories inside the state directory. */
public final class Scratch {
    private Scratch() {}

    /** Work that needs a directory of its own. */
    public interface Work<T> {
        T in(Path scratch) throws IOException;
    }

    /** Runs work in a new directory, and removes that afterwards. */
    public static <T> T use(StateDirectory state, Work<T> work) {
        Path scratch = state.scratch().resolve(Disk.randomId());
        try {
            return work.in(Disk.directory(scratch));
        } catch (IOException e) {
            throw Disk.failure("write", scratch, e);
        } finally {
            Trash.remove(scratch);
        }
    }
}
