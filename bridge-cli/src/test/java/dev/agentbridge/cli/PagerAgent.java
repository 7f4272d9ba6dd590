package dev.agentbridge.cli;

import dev.agentbridge.agents.testkit.Script;
import dev.agentbridge.agents.testkit.ScriptedAgent;
import dev.agentbridge.model.GrantOption;
import dev.agentbridge.model.Refusal;
import dev.agentbridge.spi.AgentAdapter;
import dev.agentbridge.spi.AgentDescriptor;
import dev.agentbridge.spi.Launch;
import dev.agentbridge.spi.RunContext;
import dev.agentbridge.testing.PagerProject;
import java.io.File;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;

/** The scripted agent as a service, so that a program which is started by a test finds it. */
public final class PagerAgent implements AgentAdapter {
    public static final String FIXED = "class Pager { int last = size - 1; }\n";

    private final ScriptedAgent agent = ScriptedAgent.choosing(run -> scriptFor(run.prompt()));

    private static Script scriptFor(String prompt) {
        if (prompt.contains("Take your time")) {
            return Script.start().pause(Duration.ofMinutes(10));
        }
        if (prompt.contains("Count the pages")) {
            return Script.start()
                    .write(prompt.contains("# Repair") ? "mended" : "counted", "")
                    .answer("{\"pages\": 3}");
        }
        return Script.start()
                .write("src/Pager.java", FIXED)
                .run("./mvnw -q test")
                .answer("Fixed the pager.");
    }

    /** The command that starts a main class which finds this agent. The service is off the tests' own class path, where every bridge would find it. */
    public static List<String> java(Class<?> main, String... arguments) {
        Path service = Path.of("src/test/resources/pager-agent").toAbsolutePath();
        return PagerProject.java(System.getProperty("java.class.path") + File.pathSeparator + service, main, arguments);
    }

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
