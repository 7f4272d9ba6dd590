package dev.agentbridge.agents.acp;

import dev.agentbridge.agents.internal.AcpDialect;
import dev.agentbridge.agents.internal.AcpDialogue;
import dev.agentbridge.agents.internal.Repository;
import dev.agentbridge.model.GrantOption;
import dev.agentbridge.model.Refusal;
import dev.agentbridge.spi.AgentAdapter;
import dev.agentbridge.spi.AgentDescriptor;
import dev.agentbridge.spi.Launch;
import dev.agentbridge.spi.RunContext;
import java.util.List;

/**
 * Runs any Agent Client Protocol agent, given a profile's {@code executable} and {@code args}. Stateless and thread-safe.
 *
 * <p>The protocol has no permission that lasts one run, so the only grant is {@code once}, while the agent waits. It also
 * has no way to keep an agent from loading a repository's settings: use the agent's own arguments for that.
 */
public final class AcpAdapter implements AgentAdapter {
    private static final AgentDescriptor DESCRIPTOR = AgentDescriptor.builder("acp")
            .executable(null)
            .installHint("install the agent")
            .build();

    /** Makes the adapter. */
    public AcpAdapter() {}

    @Override
    public AgentDescriptor describe() {
        return DESCRIPTOR;
    }

    @Override
    public Launch launch(RunContext run) {
        String prompt = Repository.promptWithInstructions(run);
        return Launch.dialogue(
                run.profile().list("args"),
                channel -> AcpDialogue.start(
                        channel, run, prompt, run.conversationId().orElse(null), AcpDialect.PLAIN));
    }

    @Override
    public List<GrantOption> offer(RunContext run, List<Refusal> refusals) {
        run.warn(
                "an ACP agent can be allowed a call only while it waits; delegate the task again with a wait for approval");
        return List.of();
    }
}
