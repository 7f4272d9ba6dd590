package dev.agentbridge.examples;

import dev.agentbridge.testing.PagerProject;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** A program for the adapter of type {@code plain}, which fixes the pager. */
public final class PlainAgent {
    private PlainAgent() {}

    /** Makes the default agent a shell script, which needs nothing from the tests' class path. */
    public static PagerProject install(PagerProject machine) throws IOException {
        Path script = Files.writeString(machine.home.resolve("agent.sh"), """
                grep -q 'Fix the pager' || exit 1
                echo 'class Pager { int last = size - 1; }' > src/Pager.java
                if [ "${1:-}" = '--allow=./mvnw -q test' ]; then
                  ./mvnw -q test && echo 'say The tests pass.'
                else
                  echo 'refused ./mvnw -q test'
                  echo 'say I could not run the tests.'
                fi
                echo done
                """);
        Files.writeString(machine.state.resolve("config.json"), """
                {"default_agent": "mine", "agents": {"mine": {"type": "plain", "executable": "/bin/sh", "args": ["%s"]}}}
                """.formatted(script));
        return machine;
    }
}
