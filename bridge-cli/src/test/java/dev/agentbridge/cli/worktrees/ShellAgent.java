package dev.agentbridge.cli.worktrees;

import dev.agentbridge.model.Grant;
import dev.agentbridge.model.GrantOption;
import dev.agentbridge.model.Refusal;
import dev.agentbridge.spi.AgentAdapter;
import dev.agentbridge.spi.AgentDescriptor;
import dev.agentbridge.spi.AgentResult;
import dev.agentbridge.spi.Launch;
import dev.agentbridge.spi.LineParser;
import dev.agentbridge.spi.RunContext;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/**
 * An agent that runs its task's text as a shell script. In the script, {@code ask COMMAND} runs a command that has been
 * granted, and otherwise ends the run with a refusal. What the script prints is the answer.
 */
public final class ShellAgent implements AgentAdapter {
    private static final String PRELUDE = """
            ask() { if [ "$GRANTED" = "$1" ]; then eval "$1"; else printf '@refused %s\\n@finished\\n' "$1"; exit; fi; }
            commit() { git -c user.name=Agent -c user.email=agent@localhost commit -q -m work; }
            echo "@conversation ${CONVERSATION:-$$}"
            """;

    @Override
    public AgentDescriptor describe() {
        return AgentDescriptor.builder("shell")
                .executable("/bin/sh")
                .grantKinds(List.of(Grant.COMMAND))
                .variables(List.of("SHELL_AGENT_API_KEY"))
                .build();
    }

    @Override
    public Launch launch(RunContext run) {
        String script = run.prompt().substring(0, run.prompt().indexOf("\n# Paths you own"));
        return Launch.oneShot(List.of("-ec", PRELUDE + script + "\necho @finished"), "", events -> new Reader())
                .withVariables(Map.of(
                        "GRANTED",
                        String.join("\n", run.granted(Grant.COMMAND)),
                        "CONVERSATION",
                        run.conversationId().orElse("")));
    }

    @Override
    public List<GrantOption> offer(RunContext run, List<Refusal> refusals) {
        return refusals.stream()
                .map(refusal -> GrantOption.of(Grant.command(refusal.target()), "exactly this command"))
                .toList();
    }

    private static final class Reader extends LineParser {
        private final AgentResult.Builder result = AgentResult.builder();
        private final List<String> said = new ArrayList<>();
        private boolean finished;

        @Override
        protected void onStdout(Line line) {
            String[] words = line.text().split(" ", 2);
            switch (words[0]) {
                case "@conversation" -> result.conversationId(words[1]);
                case "@refused" -> result.addRefusal(Refusal.of(Refusal.COMMAND, words[1]));
                case "@finished" -> finished = true;
                default -> said.add(line.text());
            }
        }

        @Override
        public boolean isOver() {
            return finished;
        }

        @Override
        public AgentResult result() {
            return result.answer(said.isEmpty() ? "Done." : String.join("\n", said))
                    .finished(finished)
                    .build();
        }
    }
}
