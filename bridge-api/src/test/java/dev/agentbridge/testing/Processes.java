package dev.agentbridge.testing;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Finds a test's processes without relying on the bridge's own bookkeeping. It uses only the JDK, since the fake agent calls it. */
public final class Processes {
    private static final boolean ON_WINDOWS = File.separatorChar == '\\';

    private Processes() {}

    /**
     * The live processes that work in or below a directory, whatever their environment, session or parent. Windows does not
     * tell where a process works, so there they are the fake agents whose home is {@code home} in that directory.
     */
    public static List<ProcessHandle> workingIn(Path directory) {
        if (!ON_WINDOWS && !Files.exists(Path.of("/proc/self/cwd"))) {
            return byLsof(directory);
        }
        return ProcessHandle.allProcesses()
                .filter(process -> ON_WINDOWS
                        ? process.isAlive()
                                && Files.exists(directory.resolve("home").resolve(nameOf(process)))
                        : worksIn(process, directory))
                .toList();
    }

    static void announceSelf() throws IOException {
        if (ON_WINDOWS) {
            Files.createFile(Path.of(System.getenv("HOME"), nameOf(ProcessHandle.current())));
        }
    }

    private static String nameOf(ProcessHandle process) {
        return "process-" + process.pid() + "-"
                + process.info().startInstant().map(Instant::toEpochMilli).orElse(0L);
    }

    private static boolean worksIn(ProcessHandle process, Path directory) {
        try {
            return Files.readSymbolicLink(Path.of("/proc/" + process.pid() + "/cwd"))
                    .startsWith(directory);
        } catch (IOException goneOrNotOurs) {
            return false;
        }
    }

    /** Its output has a line {@code p<pid>} for each process, and then {@code n<directory>}. */
    private static List<ProcessHandle> byLsof(Path directory) {
        try (BufferedReader listing = new ProcessBuilder("/usr/sbin/lsof", "-w", "-d", "cwd", "-Fpn")
                .start()
                .inputReader(UTF_8)) {
            List<ProcessHandle> found = new ArrayList<>();
            Optional<ProcessHandle> process = Optional.empty();
            for (String line : listing.lines().toList()) {
                if (line.startsWith("p")) {
                    process = ProcessHandle.of(Long.parseLong(line.substring(1)));
                } else if (line.startsWith("n") && Path.of(line.substring(1)).startsWith(directory)) {
                    process.ifPresent(found::add);
                }
            }
            return found;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
