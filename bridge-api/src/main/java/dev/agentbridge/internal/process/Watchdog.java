package dev.agentbridge.internal.process;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.agentbridge.internal.os.Programs;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/** A small shell that kills this JVM's agents when its stdin closes, which happens however the JVM ends. */
final class Watchdog implements AutoCloseable {
    private static final String SCRIPT = """
            trap '' HUP INT TERM
            groups=' '
            while read -r change group; do
              case $change in
                add) groups="$groups$group " ;;
                remove) groups="${groups%% $group *} ${groups#* $group }" ;;
                quit) exit 0 ;;
              esac
            done
            for group in $groups; do kill -s KILL -- "-$group" || kill -s KILL "$group"; done
            for round in 1 2 3 4 5; do
              for file in $(grep -lF -- "$1" /proc/[0-9]*/environ); do
                pid=${file#/proc/}
                kill -s KILL "${pid%/environ}"
              done
            done
            """;

    private final Process shell;

    /** Starts one that also kills whatever carries the marker. */
    Watchdog(List<String> newSession, String marker) throws IOException {
        List<String> command = new ArrayList<>(newSession);
        // Once the JVM is gone, a word on a pipe to it would end the shell.
        command.addAll(List.of("/bin/sh", "-c", "exec >/dev/null 2>&1\n" + SCRIPT, "agent-bridge-watchdog", marker));
        this.shell = Programs.start(command, Map.of("PATH", "/usr/bin:/bin"), Path.of("/"));
    }

    boolean isAlive() {
        return shell.isAlive();
    }

    void add(long pid) {
        tell("add " + pid);
    }

    void remove(long pid) {
        tell("remove " + pid);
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
            // The supervisor starts another before the next agent.
            shell.destroyForcibly();
        }
    }
}
