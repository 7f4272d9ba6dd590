package dev.agentbridge.internal.os;

import dev.agentbridge.model.BridgeException;
import java.io.File;
import java.io.IOException;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.locks.LockSupport;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The operating system that this JVM runs on, and helpers for its paths. */
public final class Platform {
    public static final OperatingSystem OS = named(System.getProperty("os.name", ""));

    private static final Pattern PID = Pattern.compile("\\d{1,18}");

    private Platform() {}

    /** Refuses text that this JVM would corrupt in a file name, an argument or a variable. */
    public static void requireEncodable(String what, String text) {
        if (!OS.canEncode(text)) {
            throw new BridgeException(
                    BridgeException.Code.INVALID_REQUEST,
                    what + " is not ASCII, and this JVM's locale is not UTF-8; start it with LC_ALL=C.UTF-8");
        }
    }

    public static Path home(Map<String, String> environment) {
        String home = environment.getOrDefault(OS.homeVariable(), "");
        return Path.of(home.isEmpty() ? System.getProperty("user.home") : home);
    }

    /** Expands a leading {@code ~}. */
    public static Path expand(String path, Map<String, String> environment) {
        requireEncodable("the path " + path, path);
        return path.equals("~") || withSlashes(path).startsWith("~/")
                ? home(environment).resolve("." + path.substring(1)).normalize()
                : Path.of(path);
    }

    /** The path with every link resolved, as far as it exists. */
    public static Path real(Path path) {
        Path absolute = path.toAbsolutePath();
        try {
            return absolute.toRealPath();
        } catch (IOException missing) {
            Path parent = absolute.getParent();
            return parent == null
                    ? absolute
                    : real(parent).resolve(absolute.getFileName()).normalize();
        }
    }

    /** The text of a path with forward slashes. Only on Windows is a backslash one. */
    public static String withSlashes(String path) {
        return withSlashes(FileSystems.getDefault(), path);
    }

    public static String withSlashes(FileSystem system, String path) {
        return path.replace(system.getSeparator(), "/");
    }

    /** The way from a directory to a path, with forward slashes, as git and rules write it. */
    public static String relative(Path directory, Path path) {
        return withSlashes(path.getFileSystem(), directory.relativize(path).toString());
    }

    /** Whether one path is, contains or lies in the other. */
    public static boolean overlap(Path one, Path other) {
        return one.startsWith(other) || other.startsWith(one);
    }

    /** Sleeps, even on an interrupted thread, and keeps the interrupt for the caller. */
    public static void pause(Duration time) {
        boolean interrupted = Thread.interrupted();
        LockSupport.parkNanos(time.toNanos());
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }

    /** The file of this name in each of the directories that is absolute and exists. */
    static Stream<Path> inDirectories(Stream<String> directories, String name) {
        return directories
                .map(File::new)
                .filter(directory -> directory.isAbsolute() && directory.isDirectory())
                .map(directory -> directory.toPath().resolve(name));
    }

    /** When a process started, in epoch milliseconds. */
    static Optional<Long> startOf(ProcessHandle process) {
        try {
            return process.info().startInstant().map(Instant::toEpochMilli);
        } catch (RuntimeException exiting) {
            // On macOS, some JDKs throw for a process that is just ending.
            return Optional.empty();
        }
    }

    /** The process that now has the pid with which an identity starts. */
    static Optional<ProcessHandle> processNamedIn(String identity) {
        Matcher pid = PID.matcher(identity);
        return pid.lookingAt() ? ProcessHandle.of(Long.parseLong(pid.group())) : Optional.empty();
    }

    private static OperatingSystem named(String name) {
        return name.startsWith("Windows") ? new Windows() : name.equals("Linux") ? Unix.linux() : Unix.macOs();
    }
}
