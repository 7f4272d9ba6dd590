package dev.agentbridge.testing;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** Finds a test's processes without relying on the bridge's own bookkeeping. */
public final class Processes {
    private Processes() {}

    /** The live processes that work in or below a directory, whatever their environment, session or parent. */
    public static List<ProcessHandle> workingIn(Path directory) {
        return ProcessHandle.allProcesses()
                .filter(process -> worksIn(process, directory))
                .toList();
    }

    private static boolean worksIn(ProcessHandle process, Path directory) {
        try {
            return Files.readSymbolicLink(Path.of("/proc/" + process.pid() + "/cwd"))
                    .startsWith(directory);
        } catch (IOException goneOrNotOurs) {
            return false;
        }
    }
}
