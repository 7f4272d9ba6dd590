package dev.agentbridge.cli.robustness;

import dev.agentbridge.testing.Machine;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Random;

/** Fails a random one of a command's calls to git: in place of its work, after its work, or with every later call. */
final class GitFault implements Fault {
    private static final String SABOTAGE = """
            if [ -n "$FAIL_CALL" ]; then
              echo >> "$HOME/git-calls"
              call=$(wc -l < "$HOME/git-calls")
              if [ "$call" -eq "$FAIL_CALL" ] || { [ "$call" -gt "$FAIL_CALL" ] && [ "$FAIL_HOW" = onwards ]; }; then
                touch "$HOME/git-failed"
                [ "$FAIL_HOW" != after ] || /usr/bin/git "$@"
                echo 'fatal: on purpose' >&2
                exit 128
              fi
            fi
            """;
    private static final List<String> WAYS = List.of("instead", "after", "onwards");

    private final Rig rig;
    private final Random random;
    private final Map<Action, Integer> usualCalls = new EnumMap<>(Action.class);

    GitFault(Rig rig, long seed) throws IOException {
        this.rig = rig;
        this.random = new Random(seed);
        rig.wrapGit(SABOTAGE);
    }

    @Override
    public boolean failsTasks() {
        return true;
    }

    @Override
    public Run run(Action action, String subject) throws IOException, InterruptedException {
        // A command's first run is left alone, and counts the calls among which the later ones fail.
        int call = usualCalls.containsKey(action) ? 1 + random.nextInt(usualCalls.get(action)) : Integer.MAX_VALUE;
        rig.machine.environment.putAll(
                Map.of("FAIL_CALL", Integer.toString(call), "FAIL_HOW", WAYS.get(random.nextInt(WAYS.size()))));
        Machine.Result result = rig.machine.run(action.arguments(subject));
        rig.machine.environment.remove("FAIL_CALL");
        Path calls = rig.machine.home.resolve("git-calls");
        usualCalls.putIfAbsent(action, Files.readAllLines(calls).size());
        Files.delete(calls);
        return new Run(result, Files.deleteIfExists(rig.machine.home.resolve("git-failed")));
    }
}
