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
    private static final Path CLAUDE =
            Path.of(System.getProperty("agents.dir"), "claude-2.1.358/node_modules/.bin/claude");
    private static final Map<String, ?> AGENTS = Map.of("claude", Map.of("executable", CLAUDE.toString()));
    private static final Script FIX = Script.start()
            .write("src/Paging.java", "class Paging {}\n")
            .run("./mvnw -q test || true")
            .answer("Added paging.");

    @AutoClose
    private final ScriptedModel model = ScriptedModel.start();

    RealAgentPageIT() throws IOException {}

    @Override
    SampleTasks samplesIn(Path directory) throws Exception {
        assertThat(CLAUDE).as("installed by -Preal-agents").isExecutable();
        PagerProject machine = new PagerProject(directory);
        machine.environment.putAll(model.prepareHome(machine.home));
        machine.configure(Map.of("agents", AGENTS));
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

    @Test
    void aFollowUpIsToldTheLineCommentsAndAnotherMergesAConflict() throws Exception {
        useTheDefaultSandbox();
        model.play(Script.start().write("src/Paging.java", "class Paging {}\n").answer("Added paging."));
        Task task =
                samples.bridge.tasks().run(samples.machine.request("Add paging").build());
        review(task);
        browser.click("[aria-label='Comment on line 1']", "");
        browser.press("Make it final.");
        model.play(Script.start()
                .run("echo 'final class Paging {}' > src/Paging.java")
                .answer("It is final."));
        browser.click(".decisions button", "Ask for changes (1)");
        confirm("Start");
        Task second = followUpOf(task);
        assertThat(model.requests())
                .anyMatch(
                        request -> request.contains("src/Paging.java, line 1:") && request.contains("Make it final."));

        samples.machine.commit("src/Paging.java", "public class Paging {}\n");
        review(second);
        decide(second, "Apply");
        model.play(Script.start()
                .run("echo 'public final class Paging {}' > src/Paging.java")
                .answer("Merged."));
        browser.click(".decisions button", "Merge onto my latest commit");
        confirm("Start");
        Task merged = followUpOf(second);
        review(merged);
        decide(merged, "Apply");

        assertThat(samples.machine.project.resolve("src/Paging.java")).hasContent("public final class Paging {}");
    }

    @Test
    void aHostThatTheBoxAsksAboutIsDeclined() throws Exception {
        useTheDefaultSandbox();
        model.play(Script.start().run("curl -sS https://repo.example.org/").answer("It could not be reached."));
        TaskHandle task = samples.bridge
                .tasks()
                .submit(samples.machine
                        .request("Fetch the parser")
                        .waitForApproval(Duration.ofMinutes(5))
                        .build());
        browser.await("article .refusals", "repo.example.org");
        browser.await("article button", "Allow for this run");

        decide(samples.bridge.tasks().get(task.id()), "Decline");

        assertThat(task.await().refusals()).singleElement().hasToString("host repo.example.org (declined)");
    }

    private void useTheDefaultSandbox() throws IOException {
        samples.machine.configure(Map.of("agents", AGENTS, "sandbox", Map.of()));
    }
}
