package dev.agentbridge.testing;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.agentbridge.model.Grant;
import dev.agentbridge.model.GrantOption;
import dev.agentbridge.model.Refusal;
import dev.agentbridge.spi.AgentDescriptor;
import dev.agentbridge.spi.Launch;
import dev.agentbridge.spi.RunContext;
import java.net.URLEncoder;
import java.util.List;
import java.util.Map;

/**
 * Has the fake agent run its task's text as a shell script. In the script, {@code ask COMMAND} runs a command that has been
 * granted, and otherwise ends the run with a refusal. What the script prints is the answer. {@code $PROMPT} is the rest of
 * the prompt, and {@code $ROUND} the number of the repair, or 0.
 */
public class ShellAdapter extends FakeAdapter {
    private static final String AFTER_SCRIPT = "\n# Paths you own";
    private static final String PRELUDE = """
            ask() { if [ "$GRANTED" = "$1" ]; then eval "$1"; else printf '@refused %s\\n@done\\n' "$1"; exit; fi; }
            commit() { git -c user.name=Agent -c user.email=agent@localhost commit -q -m work; }
            ROUND=$(printf '%s\\n' "$PROMPT" | sed -n 's/^# Repair \\([0-9]*\\) .*/\\1/p'); : "${ROUND:=0}"
            echo "@conversation ${CONVERSATION:-$$}"
            """;

    public ShellAdapter() {
        super("shell");
    }

    @Override
    public AgentDescriptor describe() {
        return AgentDescriptor.builder("shell")
                .executable(FakeAgent.JAVA)
                .grantKinds(List.of(Grant.COMMAND))
                .variables(List.of("SHELL_AGENT_API_KEY"))
                .build();
    }

    @Override
    protected List<String> steps(RunContext run) {
        return List.of("script " + URLEncoder.encode(PRELUDE + script(run) + "\necho @done", UTF_8));
    }

    protected String script(RunContext run) {
        return run.prompt().substring(0, run.prompt().indexOf(AFTER_SCRIPT));
    }

    @Override
    public Launch launch(RunContext run) {
        // In any other locale a JVM corrupts a script that is not ASCII.
        return super.launch(run)
                .withVariables(Map.of(
                        "LC_ALL",
                        Machine.UTF_8_LOCALE,
                        "PROMPT",
                        run.prompt().substring(run.prompt().indexOf(AFTER_SCRIPT)),
                        "GRANTED",
                        String.join("\n", run.granted(Grant.COMMAND)),
                        "CONVERSATION",
                        run.conversationId().orElse(""),
                        "MUST_ASK",
                        Boolean.toString(run.mustAsk())));
    }

    @Override
    public List<GrantOption> offer(RunContext run, List<Refusal> refusals) {
        return refusals.stream()
                .map(refusal -> GrantOption.of(Grant.command(refusal.target()), "exactly this command"))
                .toList();
    }
}
