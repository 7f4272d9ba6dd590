package dev.agentbridge.internal.transfer;

import dev.agentbridge.internal.os.Disk;
import dev.agentbridge.internal.os.Trash;
import dev.agentbridge.internal.store.StateDirectory;
import dev.agentbridge.model.Task;
import java.io.IOException;
import java.nio.file.Path;

/** Temporary directories inside the state directory. */
final class Scratch {
    private Scratch() {}

    /** Work that needs a directory of its own. */
    interface Work {
        Task in(Path scratch) throws IOException;
    }

    /** Runs work in a new directory, and removes that afterwards. */
    static Task use(StateDirectory state, Work work) {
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
