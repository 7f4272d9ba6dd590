package dev.agentbridge.internal.process;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.agentbridge.internal.os.Programs;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/** A small shell that kills this JVM's agents and tools when its stdin closes, which happens however the JVM ends. */
final class Watchdog implements AutoCloseable {
    private static final String SCRIPT = """
            trap '' HUP INT TERM
            groups=' ' tools=' '
            while read -r change group; do
              case $change in
                add) groups="$groups$group " ;;
                remove) groups="${groups%% $group *} ${groups#* $group }" ;;
                add-tool) tools="$tools$group " ;;
                remove-tool) tools="${tools%% $group *} ${tools#* $group }" ;;
                quit) [ "$groups$tools" = '  ' ] && exit 0 || break ;;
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

    private final Process shell;

    /** Starts one that also kills whatever carries the marker, with its descendants and sessions. */
    Watchdog(List<String> newSession, String marker) throws IOException {
        List<String> command = new ArrayList<>(newSession);
        // The output is dropped, since writing to a pipe to the dead JVM would kill the shell.
        command.addAll(List.of("/bin/sh", "-c", "exec >/dev/null 2>&1\n" + SCRIPT, "agent-bridge-watchdog", marker));
        this.shell = Programs.start(command, Map.of("PATH", "/usr/bin:/bin"), Path.of("/"));
    }

    boolean isAlive() {
        return shell.isAlive();
    }

    void add(long pid, boolean isTool) {
        tell((isTool ? "add-tool " : "add ") + pid);
    }

    void remove(long pid, boolean isTool) {
        tell((isTool ? "remove-tool " : "remove ") + pid);
    }

    @Override
    public void close() {
        tell("quit");
        shell.onExit().completeOnTimeout(shell, 2, TimeUnit.SECONDS).join().destroyForcibly();
    }

    private synchronized void tell(String line) {
        try {
            shell.getOutputStream().write((line + "\n").getBytes(UTF_8));
            shell.getOutputStream().flush();
        } catch (IOException killed) {
            // The launcher starts another before the next agent.
            shell.destroyForcibly();
        }
    }
}
