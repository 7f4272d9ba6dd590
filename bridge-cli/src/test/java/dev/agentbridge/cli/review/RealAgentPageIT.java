package dev.agentbridge.cli.review;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentbridge.TaskHandle;
import dev.agentbridge.agents.testkit.Script;
import dev.agentbridge.agents.testkit.ScriptedModel;
import dev.agentbridge.model.Task;
import dev.agentbridge.testing.PagerProject;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The owner's main paths through the page, with the real Claude Code and a scripted model. It needs Chromium too. */
@Tag("real-agents")
class RealAgentPageIT extends PageFixture {
    private static final Script FIX = Script.start()
            .write("src/Paging.java", "class Paging {}\n")
            .run("./mvnw -q test || true")
            .answer("Added paging.");

    @AutoClose
    private final ScriptedModel model = ScriptedModel.start();

    RealAgentPageIT() throws IOException {}

    @Override
    SampleTasks samplesIn(Path directory) throws Exception {
        Path claude = Path.of(System.getProperty("agents.dir"), "claude-2.1.358/node_modules/.bin/claude");
        assertThat(claude).as("installed by -Preal-agents").isExecutable();
        PagerProject machine = new PagerProject(directory);
        machine.environment.putAll(model.prepareHome(machine.home));
        machine.configure(Map.of("agents", Map.of("claude", Map.of("executable", claude.toString()))));
        return new SampleTasks(machine);
    }

    @Test
    void approvesARefusalAndAppliesTheRerun() throws Exception {
        model.play(FIX);
        Task task = samples.bridge
                .tasks()
                .run(samples.machine
                        .request("Add paging")
                        .verify("test -f src/Paging.java")
                        .build());
        browser.await("#pending " + card(task) + " .refusals", "./mvnw -q test");

        model.play(FIX);
        decide(task, "Approve");
        Task rerun = samples.rerunOf(task);
        browser.await("#changes " + card(rerun), "verified");
        review(rerun);
        decide(rerun, "Apply");

        assertThat(rerun.refusals()).isEmpty();
        assertThat(samples.machine.project.resolve("src/Paging.java")).hasContent("class Paging {}");
    }

    @Test
    void allowsALiveCallAndTheSameRunGoesOn() throws Exception {
        Path proof = samples.machine.root.resolve("proof");
        model.play(Script.start().run("touch " + proof).answer("Touched it."));
        TaskHandle task = samples.bridge
                .tasks()
                .submit(samples.machine
                        .request("Leave a mark")
                        .waitForApproval(Duration.ofMinutes(5))
                        .build());

        browser.await("article .events", "waits for approval");
        assertThat(proof).doesNotExist();
        decide(samples.bridge.tasks().get(task.id()), "Allow");

        assertThat(task.await().response()).contains("Touched it.");
        assertThat(proof).exists();
    }
}
