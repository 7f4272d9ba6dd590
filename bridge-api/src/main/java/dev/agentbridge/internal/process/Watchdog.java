package dev.agentbridge.internal.process;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.agentbridge.internal.os.Platform;
import dev.agentbridge.internal.os.ProcessTable;
import dev.agentbridge.internal.os.Programs;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.TimeUnit;

/**
 * A process that kills this JVM's agents and tools when its stdin closes, which happens however the JVM ends. It is a small shell
 * where there is a {@code /proc} for that to read, and otherwise a {@link WatchdogProgram}. Thread-safe.
 */
final class Watchdog implements AutoCloseable {
    private static final String SCRIPT = """
            trap '' HUP INT TERM
            groups=' ' tools=' '
            while read -r change group identity; do
              case $change in
                add) groups="$groups$group " ;;
                remove) groups="${groups%% $group *} ${groups#* $group }" ;;
                add-tool) tools="$tools$group " ;;
                remove-tool) tools="${tools%% $group *} ${tools#* $group }" ;;
              esac
            done
            # A tool is asked first, since git takes its lock files away on TERM and leaves them on KILL.
            for tool in $tools; do kill -s TERM -- "-$tool" || kill -s TERM "$tool"; done
            # Members are frozen as they are found, so that none forks away or orphans a child before all are known.
            marker=$1 members=' ' sessions=$groups before=
            while [ "$members" != "$before" ]; do
              before=$members
              marked=$(grep -lF -- "$marker" /proc/[0-9]*/environ)
              for file in /proc/[0-9]*/stat; do
                read -r stat <"$file" || continue
                pid=${stat%% *}
                case $members in *" $pid "*) continue ;; esac
                set -- ${stat##*) }
                ours=
                case $marked in *"/$pid/"*) ours=yes ;; esac
                case $members in *" $2 "*) ours=yes ;; esac
                case $sessions in *" $4 "*) ours=yes ;; esac
                if [ -n "$ours" ] && kill -s STOP "$pid"; then
                  members="$members$pid "
                  [ "$4" != "$pid" ] || sessions="$sessions$pid "
                fi
              done
            done
            for group in $groups; do kill -s KILL -- "-$group" || kill -s KILL "$group"; done
            for pid in $members; do kill -s KILL "$pid"; done
            [ "$tools" = ' ' ] || sleep 1
            for tool in $tools; do kill -s KILL -- "-$tool"; done
            """;

    private static final int SECONDS_TO_FINISH = 3;

    private final Process process;
    private final Set<String> watched = new HashSet<>();

    private Watchdog(Process process) {
        this.process = process;
    }

    /** Starts one that also kills whatever carries the marker, with its descendants and sessions. Empty if none can be had. */
    static Optional<Watchdog> start(String marker) throws IOException {
        ProcessTable processes = Platform.OS.processes();
        // The shell's output is dropped, since writing to a pipe to the dead JVM would kill it.
        Optional<List<String>> command = processes.lookEvery().isEmpty()
                ? Optional.of(List.of("/bin/sh", "-c", "exec >/dev/null 2>&1\n" + SCRIPT, "agent-bridge-watchdog"))
                : WatchdogProgram.command();
        if (command.isEmpty()) {
            return Optional.empty();
        }
        List<String> words = new ArrayList<>(processes.newSession());
        words.addAll(command.get());
        words.add(marker);
        return Optional.of(new Watchdog(
                Programs.start(words, Map.of("PATH", "/usr/bin:/bin"), Path.of(System.getProperty("java.home")))));
    }

    boolean isAlive() {
        return process.isAlive();
    }

    synchronized void add(long pid, String identity, boolean isTool) {
        watched.add(identity);
        tell((isTool ? "add-tool " : "add ") + pid + " " + identity);
    }

    synchronized void remove(long pid, String identity, boolean isTool) {
        watched.remove(identity);
        tell((isTool ? "remove-tool " : "remove ") + pid + " " + identity);
    }

    /** Lets it stop what is still registered. If nothing is, it has nothing to do. */
    @Override
    public synchronized void close() {
        if (!watched.isEmpty()) {
            try {
                process.getOutputStream().close();
                awaitExit();
            } catch (IOException killed) {
                // Then there is nothing to wait for.
            }
        }
        process.destroyForcibly();
        awaitExit();
    }

    private void awaitExit() {
        process.onExit()
                .completeOnTimeout(process, SECONDS_TO_FINISH, TimeUnit.SECONDS)
                .join();
    }

    private void tell(String line) {
        try {
            process.getOutputStream().write((line + "\n").getBytes(UTF_8));
            process.getOutputStream().flush();
        } catch (IOException killed) {
            // The launcher starts another before the next agent.
            process.destroyForcibly();
        }
    }
}
