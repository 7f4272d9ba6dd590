package dev.agentbridge.cli.review;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toMap;

import dev.agentbridge.AgentBridge;
import dev.agentbridge.TaskHandle;
import dev.agentbridge.agents.testkit.Script;
import dev.agentbridge.agents.testkit.ScriptedAgent;
import dev.agentbridge.cli.PagerAgent;
import dev.agentbridge.model.Approval;
import dev.agentbridge.model.Grant;
import dev.agentbridge.model.GrantOption;
import dev.agentbridge.model.HeldRequest;
import dev.agentbridge.model.Refusal;
import dev.agentbridge.model.Task;
import dev.agentbridge.model.TaskRequest;
import dev.agentbridge.spi.AgentAdapter;
import dev.agentbridge.spi.AgentDescriptor;
import dev.agentbridge.spi.AgentResult;
import dev.agentbridge.spi.Launch;
import dev.agentbridge.spi.RunContext;
import dev.agentbridge.testing.PagerProject;
import dev.agentbridge.testing.Polling;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** A bridge whose scripted agent fills the queue with every kind of entry. */
final class SampleTasks implements AutoCloseable {
    static final String TESTS = "./mvnw -q test";
    static final String MARKUP = "<img src=x onerror=\"document.title='broken'\">";

    final PagerProject machine;
    final AgentBridge bridge;

    SampleTasks(Path directory) throws IOException, InterruptedException {
        this(new PagerProject(directory));
    }

    SampleTasks(PagerProject machine) {
        this.machine = machine;
        bridge = machine.bridge().adapter(new Agent()).open();
    }

    /** Has changes, and was refused the tests. */
    Task refused() throws InterruptedException {
        return bridge.tasks()
                .run(machine.request("Fix the pager and run the tests")
                        .verify(TESTS)
                        .build());
    }

    /** Has changes, and was refused nothing. */
    Task completed() throws InterruptedException {
        return bridge.tasks().run(machine.request("Fix the last page").build());
    }

    /** Passes only with its change to a file that the verify command names. */
    Task needingReview() throws InterruptedException {
        return bridge.tasks()
                .run(machine.request("Fix the last page")
                        .verify("grep -qF '" + PagerAgent.FIXED.strip() + "' src/Pager.java")
                        .build());
    }

    /** Seems to have been refused a write, for which the owner can name a directory. */
    Task suspected() throws InterruptedException {
        return bridge.tasks().run(machine.request("Upgrade the dependencies").build());
    }

    Task refusedAHost() throws InterruptedException {
        return bridge.tasks().run(machine.request("Download the parser").build());
    }

    /** Has changed a file in src and one beside it. */
    Task documented(List<String> owns) throws InterruptedException {
        return bridge.tasks()
                .run(machine.request("Document the last page").owns(owns).build());
    }

    /** Has these files among its changes, beside the fixed pager. */
    Task changing(Map<String, String> textByPath) throws InterruptedException, IOException {
        Task task = completed();
        for (Map.Entry<String, String> file : textByPath.entrySet()) {
            Path path = task.worktree().orElseThrow().resolve(file.getKey());
            Files.createDirectories(path.getParent());
            Files.writeString(path, file.getValue());
        }
        return bridge.changes().amend(task.id());
    }

    /** Has this many new files of Java, with this many lines in each. */
    Task large(int files, int lines) throws InterruptedException, IOException {
        return changing(IntStream.range(0, files)
                .boxed()
                .collect(toMap(
                        "src/Part%04d.java"::formatted,
                        file -> IntStream.rangeClosed(1, lines)
                                .mapToObj(line ->
                                        "    int field%d = measure(\"part %d\", %1$d); // file %2$d line %1$d.\n"
                                                .formatted(line, file))
                                .collect(joining()))));
    }

    /** Has markup and a direction character in its text, for which the bridge offers no exact grant. */
    Task hostile() throws InterruptedException {
        return bridge.tasks().run(machine.request("Echo " + MARKUP).build());
    }

    /** Is held on one command, and then on another. */
    TaskHandle waiting() {
        return bridge.tasks()
                .submit(machine.request("Release version 2.1")
                        .waitForApproval(Duration.ofMinutes(10))
                        .build());
    }

    HeldRequest heldOn(TaskHandle task, String command) throws Exception {
        return Polling.eventually(
                "a held request",
                () -> bridge.tasks()
                        .get(task.id())
                        .approval()
                        .flatMap(Approval::request)
                        .filter(held -> held.call().target().equals(command)));
    }

    /** Was refused the tests in a clone with another state directory. */
    Task imported() throws InterruptedException {
        Path file = machine.home.resolve("task.zip");
        try (AgentBridge runner = machine.bridge()
                .stateDirectory(machine.home.resolve("runner"))
                .adapter(new Agent())
                .open()) {
            TaskRequest request = machine.request("Fix the pager in CI\nThen tidy the imports.")
                    .agent("scripted")
                    .context("The nightly build fails on the last page.")
                    .criteria(List.of("The last page is shown"))
                    .verify(TESTS)
                    .build();
            runner.tasks().exportTo(runner.tasks().run(request).id(), file);
        }
        return bridge.tasks().importFrom(file, machine.project);
    }

    Task rerunOf(Task task) throws Exception {
        String id = Polling.eventually(
                "the re-run", () -> bridge.tasks().get(task.id()).approval().flatMap(Approval::rerunId));
        return bridge.tasks().await(id, Polling.PATIENCE);
    }

    @Override
    public void close() {
        bridge.close();
    }

    /** The scripted agent, with the suspected refusals and the other grants that real agents have. */
    private static final class Agent implements AgentAdapter {
        private final ScriptedAgent scripted = ScriptedAgent.choosing(run -> script(run.prompt()));

        private static Script script(String prompt) {
            Script fix = Script.start().write("src/Pager.java", PagerAgent.FIXED);
            if (prompt.contains("Write step")) {
                return Script.start()
                        .write(UUID.randomUUID() + ".txt", "done\n")
                        .answer("Wrote it.");
            }
            if (prompt.contains("Upgrade")) {
                return Script.start().answer("The download could not be saved: Read-only file system.");
            }
            if (prompt.contains("Download")) {
                return Script.start().answer("The repository could not be reached.");
            }
            if (prompt.contains("Document")) {
                return fix.write("NOTES.md", "##[group] Paging\n").answer("Wrote it down.");
            }
            if (prompt.contains("Take your time")) {
                return fix.pause(Duration.ofMinutes(10));
            }
            if (prompt.contains("Ask once")) {
                return Script.start().run("git tag v2.1").pause(Duration.ofMinutes(10));
            }
            if (prompt.contains("long script")) {
                return Script.start().run("echo step\n".repeat(200));
            }
            if (prompt.contains("Release")) {
                return Script.start().run("git tag v2.1").run("git push --tags").answer("Released.");
            }
            if (prompt.contains("Echo")) {
                return Script.start().write("<b>.txt", MARKUP + "\u202e\n").run(MARKUP + "\u202e");
            }
            return prompt.contains("Fix the pager")
                    ? fix.run(TESTS).answer("Fixed the pager, and the tests pass.")
                    : fix.answer("Fixed the last page.");
        }

        @Override
        public AgentDescriptor describe() {
            return AgentDescriptor.builder("scripted")
                    .executable(scripted.describe().executable().orElseThrow())
                    .grantKinds(List.of(Grant.COMMAND, Grant.HOST, Grant.DIR, "auto"))
                    .build();
        }

        @Override
        public Launch launch(RunContext run) {
            return scripted.launch(run);
        }

        @Override
        public AgentResult review(RunContext run, AgentResult result) {
            if (run.prompt().contains("Download") && run.grants().isEmpty()) {
                return result.toBuilder()
                        .addRefusal(Refusal.of(Refusal.NETWORK, "repo.example.org"))
                        .build();
            }
            return run.prompt().contains("Upgrade") && run.grants().isEmpty()
                    ? result.toBuilder()
                            .addRefusal(
                                    Refusal.of(Refusal.EDIT, "~/.m2/repository").withReason(Refusal.Reason.SUSPECTED))
                            .build()
                    : result;
        }

        @Override
        public List<GrantOption> offer(RunContext run, List<Refusal> refusals) {
            if (refusals.get(0).action().equals(Refusal.NETWORK)) {
                return List.of(
                        GrantOption.of(Grant.host(refusals.get(0).target()), "connections to exactly this host"));
            }
            List<GrantOption> narrow = refusals.get(0).isSuspected()
                    ? List.of(GrantOption.of(new Grant(Grant.DIR, ""), "writing in a directory that you name"))
                    : scripted.offer(run, refusals);
            return Stream.concat(
                            narrow.stream(),
                            Stream.of(GrantOption.of(Grant.parse("auto"), "everything that is not denied")
                                    .withWide(true)
                                    .withSuggested(true)))
                    .toList();
        }
    }
}
