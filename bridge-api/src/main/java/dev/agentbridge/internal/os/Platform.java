package dev.agentbridge.internal.os;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.agentbridge.model.BridgeException;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;

/** What the host can do. */
public final class Platform {
    public static final boolean WINDOWS = System.getProperty("os.name", "").startsWith("Windows");
    public static final boolean POSIX =
            FileSystems.getDefault().supportedFileAttributeViews().contains("posix");
    public static final boolean HAS_PROC = !WINDOWS && Files.exists(Path.of("/proc/self/environ"));

    private Platform() {}

    /** Refuses text that this JVM would corrupt in a file name, an argument or a variable. */
    public static void requireEncodable(String what, String text) {
        boolean utf8 = System.getProperty("sun.jnu.encoding", "UTF-8").equalsIgnoreCase("UTF-8")
                && Charset.defaultCharset().equals(UTF_8);
        if (!WINDOWS && !utf8 && text.chars().anyMatch(c -> c > 0x7f)) {
            throw new BridgeException(
                    BridgeException.Code.INVALID_REQUEST,
                    what + " is not ASCII, and this JVM's locale is not UTF-8; start it with LC_ALL=C.UTF-8");
        }
    }

    public static Path home(Map<String, String> environment) {
        String home = environment.getOrDefault(WINDOWS ? "USERPROFILE" : "HOME", "");
        return Path.of(home.isEmpty() ? System.getProperty("user.home") : home);
    }

    /** Expands a leading {@code ~}. */
    public static Path expand(String path, Map<String, String> environment) {
        requireEncodable("the path " + path, path);
        return path.equals("~") || path.startsWith("~/")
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
}
