package dev.agentbridge.internal.process;

import dev.agentbridge.internal.os.Platform;
import dev.agentbridge.internal.os.Programs;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * Starts the programs that must outlive this JVM and its terminal. They belong to no task, so nothing supervises them.
 * Thread-safe.
 */
public final class DetachedPrograms {
    /** Reads all input at once, so that the JVM need not wait for the command, and kills its session at the limit. */
    private static final String WITH_TIME_LIMIT = """
        exec >/dev/null 2>&1
        input=$(cat) limit=$1
        shift
        (trap 'kill $!; exit' TERM; sleep "$limit" & wait; kill -s KILL 0) &
        timer=$!
        printf '%s\\n' "$input" | "$@"
        status=$?
        kill "$timer"
        exit "$status"
        """;

    private DetachedPrograms() {}

    /** Whether a program can get a session of its own here, which a closed terminal does not reach. */
    public static boolean areSupported() {
        return !Platform.OS.processes().newSession().isEmpty();
    }

    public static Process start(List<String> command, Map<String, String> environment, Path directory)
            throws IOException {
        return Programs.start(
                Stream.concat(Platform.OS.processes().newSession().stream(), command.stream())
                        .toList(),
                environment,
                directory);
    }

    /** Starts a command whose input is one line. Where that is {@linkplain #areSupported supported}, it ends at the limit even if this JVM has gone. */
    public static Process startBounded(
            List<String> command, Duration limit, Map<String, String> environment, Path directory) throws IOException {
        Stream<String> timer = areSupported()
                ? Stream.of("/bin/sh", "-c", WITH_TIME_LIMIT, "agent-bridge-timer", Long.toString(limit.toSeconds()))
                : Stream.of();
        return start(Stream.concat(timer, command.stream()).toList(), environment, directory);
    }
}
