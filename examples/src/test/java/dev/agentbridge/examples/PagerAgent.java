package dev.agentbridge.examples;

import dev.agentbridge.agents.testkit.Script;
import dev.agentbridge.agents.testkit.ScriptedAgent;
import dev.agentbridge.model.GrantOption;
import dev.agentbridge.model.Refusal;
import dev.agentbridge.spi.AgentAdapter;
import dev.agentbridge.spi.AgentDescriptor;
import dev.agentbridge.spi.Launch;
import dev.agentbridge.spi.RunContext;
import java.util.List;

/** The scripted agent as a service, so that a program which is started by a test finds it. */
public final class PagerAgent implements AgentAdapter {
    public static final String FIXED = "class Pager { int last = size - 1; }\n";

    private final ScriptedAgent agent = ScriptedAgent.following(
            Script.start().write("src/Pager.java", FIXED).run("./mvnw -q test").answer("Fixed the pager."));

    @Override
    public AgentDescriptor describe() {
        return agent.describe();
    }

    @Override
    public Launch launch(RunContext run) {
        return agent.launch(run);
    }

    @Override
    public List<GrantOption> offer(RunContext run, List<Refusal> refusals) {
        return agent.offer(run, refusals);
    }
}
