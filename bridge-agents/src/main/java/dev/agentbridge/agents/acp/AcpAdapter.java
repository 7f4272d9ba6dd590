package dev.agentbridge.agents.acp;

import dev.agentbridge.agents.internal.AcpDialect;
import dev.agentbridge.agents.internal.AcpDialogue;
import dev.agentbridge.agents.internal.AcpSessionSettings;
import dev.agentbridge.agents.internal.RepositoryFiles;
import dev.agentbridge.model.GrantOption;
import dev.agentbridge.model.Refusal;
import dev.agentbridge.spi.AgentAdapter;
import dev.agentbridge.spi.AgentDescriptor;
import dev.agentbridge.spi.Launch;
import dev.agentbridge.spi.RunContext;
import dev.agentbridge.spi.Setting;
import java.util.List;
import java.util.Optional;

/**
 * Runs any Agent Client Protocol agent, given a profile's {@code executable} and {@code args}. Stateless and thread-safe.
 *
 * <p>The only grant is {@code once}, while the agent waits, since what a request's fields mean differs from agent to agent.
 * The protocol has no way to keep an agent from loading a repository's settings: use the agent's own arguments for that.
 */
public final class AcpAdapter implements AgentAdapter {
    private static final List<String> INSTRUCTIONS = List.of("AGENTS.md", "CLAUDE.md", "GEMINI.md");
    private static final AgentDescriptor DESCRIPTOR = AgentDescriptor.builder("acp")
            .executable(null)
            .installHint("install the agent")
            .settings(List.of(Setting.text("mode")))
            .build();

    /** Makes the adapter. */
    public AcpAdapter() {}

    @Override
    public AgentDescriptor describe() {
        return DESCRIPTOR;
    }

    @Override
    public Launch launch(RunContext run) {
        String prompt = RepositoryFiles.promptWithInstructions(
                run, folder -> INSTRUCTIONS.stream().map(folder::resolve).toList());
        // The mode is used only if the profile also named it when the task was submitted. Modes cannot be ranked, so a
        // different one might allow more.
        Optional<String> mode = run.profile()
                .text("mode")
                .filter(now -> run.submittedProfile().text("mode").equals(Optional.of(now)));
        AcpSessionSettings sessionSettings = AcpSessionSettings.of(run).withMode(mode);
        return Launch.dialogue(
                run.profile().list("args"),
                channel -> AcpDialogue.start(
                        channel, run, prompt, run.conversationId().orElse(null), AcpDialect.PLAIN, sessionSettings));
    }

    @Override
    public List<GrantOption> offer(RunContext run, List<Refusal> refusals) {
        run.warn(
                "an ACP agent can be allowed a call only while it waits; delegate the task again and wait for approval");
        return List.of();
    }
}
