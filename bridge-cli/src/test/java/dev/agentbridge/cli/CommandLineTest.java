package dev.agentbridge.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.agentbridge.AgentBridge;
import dev.agentbridge.TaskHandle;
import dev.agentbridge.agents.testkit.Script;
import dev.agentbridge.agents.testkit.ScriptedAgent;
import dev.agentbridge.model.Approval;
import dev.agentbridge.model.Decision;
import dev.agentbridge.model.Failure;
import dev.agentbridge.model.TaskRequest;
import dev.agentbridge.model.TaskStatus;
import dev.agentbridge.testing.Machine;
import dev.agentbridge.testing.NeedsSh;
import dev.agentbridge.testing.Polling;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PipedInputStream;
import java.io.PipedOutputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@NeedsSh
class CommandLineTest {
    private static final Script REFUSED =
            Script.start().write("made.txt", "hi\n").run("mvn -q test").answer("Finished.");

    private CliMachine machine;
    private Script script = REFUSED;
    private final List<String> prompts = new CopyOnWriteArrayList<>();

    @BeforeEach
    void makeMachine(@TempDir Path directory) throws Exception {
        machine = new CliMachine(directory);
    }

    @Test
    void theTaskJsonHasEveryFieldOfTheContract() {
        JsonNode task =
                run("delegate", "--json", "Fix the pager\nand more").expect(3).json();

        assertThat(task.fieldNames())
                .toIterable()
                .contains(
                        "id",
                        "title",
                        "status",
                        "failure",
                        "agent",
                        "workspace",
                        "isolation",
                        "worktree",
                        "response",
                        "refusals",
                        "approval",
                        "retry_of",
                        "grants",
                        "changes",
                        "out_of_scope",
                        "verify",
                        "warnings",
                        "usage",
                        "created_at",
                        "ended_at",
                        "applied_at");
        assertThat(task.path("title").asText()).isEqualTo("Fix the pager");
        assertThat(task.at("/refusals/0").toString())
                .startsWith("{\"action\":\"command\",\"target\":\"mvn -q test\",\"suspected\":false");
        assertThat(task.at("/approval/options/0").fieldNames())
                .toIterable()
                .contains("grant", "wide", "needs_dir", "exposes");
        assertThat(task.at("/changes/0").toString()).isEqualTo("{\"path\":\"made.txt\",\"kind\":\"added\"}");
        assertThat(run("--json", "show", task.path("id").asText().substring(0, 4))
                        .expect(0)
                        .json())
                .isEqualTo(task);
    }

    @Test
    void thePromptHoldsTheWholeRequestAndARerunAddsOnlyItsGrants() {
        String id = delegate(
                3,
                "--criterion",
                "It rounds up",
                "--criterion",
                "Tests pass",
                "--context",
                "Pages start at 1",
                "--owns",
                "made.txt",
                "--autonomy",
                "full");
        run("approve", id, "--yes").expect(0);

        assertThat(prompts.get(0))
                .contains(
                        "Fix the pager",
                        "- It rounds up\n- Tests pass",
                        "Pages start at 1",
                        "- made.txt",
                        "Autonomy: full",
                        "stop and report");
        assertThat(prompts).hasSize(2);
        assertThat(prompts.get(1).replaceFirst("The owner also allows these.*\n\n- command:mvn -q test\n\n", ""))
                .isEqualTo(prompts.get(0));
    }

    @ParameterizedTest
    @CsvSource({"QUOTA,5", "AUTH,6", "AGENT_ERROR,1", "NO_OUTPUT,1"})
    void eachFailureHasItsExitCodeAndLookingAtItHasNone(Failure.Cause cause, int exitCode) {
        script = Script.start().fail(cause);

        run("show", delegate(exitCode)).expect(0);
    }

    @Test
    void aTimeoutExitsWith4AndAMissingAgentWith6() {
        script = Script.start().pause(Duration.ofHours(1));
        delegate(4, "--timeout", "1");

        assertThat(run("delegate", "--agent", "agy", "--json", "Anything")
                        .expect(6)
                        .json()
                        .at("/failure/message")
                        .asText())
                .contains("agy was not found", "install");
    }

    @Test
    void offATerminalADecisionNeedsYesAndHappensOnce() {
        String id = delegate(3);

        assertThat(run("approve", id).expect(2).stderr()).contains("add --yes");
        assertThat(run("dismiss", id).expect(2).stderr()).contains("add --yes");
        assertThat(run("approve", id, "--yes", "--grant", "network", "--json")
                        .expect(7)
                        .json()
                        .at("/error/code")
                        .asText())
                .isEqualTo("grant_refused");
        assertThat(run("dismiss", id, "--yes", "--json")
                        .expect(0)
                        .json()
                        .at("/approval/state")
                        .asText())
                .isEqualTo("dismissed");
        run("approve", id, "--yes").expect(7);

        assertThat(run("approvals", "--json").json()).isEmpty();
        assertThat(run("approvals", "--all", "--json").json()).hasSize(1);
        assertThat(run("decisions", "--json").json())
                .extracting(decision -> decision.path("action").asText() + " " + decision.path("accepted"))
                .containsExactly("approve false", "dismiss true", "approve false");
    }

    @Test
    void yesWithNoNarrowOptionListsTheOptions() {
        script = Script.start().run("line one\nline two").answer("Finished.");

        assertThat(run("approve", delegate(3), "--yes").expect(2).stderr())
                .contains("name what to grant", "only dismiss is left");
    }

    @Test
    void onATerminalApprovePicksTheNarrowestAndAsks() {
        String id = delegate(3);

        Machine.Result declined = type("\nn\n", "approve", id).expect(130);
        assertThat(declined.stderr())
                .contains("Option 1", "Which options? [1]", "Re-run with 'command:mvn -q test'? [y/N]");
        assertThat(type("7\n1\ny\n", "approve", id).expect(0).stdout()).contains("Granted    command:mvn -q test");
    }

    @Test
    void onATerminalDismissAndDiscardAsk() {
        String id = delegate(3);

        type("", "dismiss", id).expect(130);
        type("no\n", "discard", id).expect(130);
        assertThat(run("approvals").stdout())
                .contains(
                        "agent-bridge approve " + id.substring(0, 8)
                                + " --grant 'command:mvn -q test' --continue --yes",
                        "add --remember");

        type("y\n", "dismiss", id).expect(0);
        type("y\n", "discard", id).expect(0);
        assertThat(run("tasks").stdout()).contains("dismissed", "discarded");
    }

    @Test
    void onATerminalDelegateAsksAboutAHeldCallAndIgnoresWhatWasTypedBefore() throws Exception {
        PipedOutputStream keyboard = new PipedOutputStream();
        ByteArrayOutputStream screen = new ByteArrayOutputStream();
        Cli cli = new Cli(
                new Terminal(new PipedInputStream(keyboard), screen, screen, Terminal.Kind.FULL),
                machine.environment,
                machine.project,
                this::withScriptedAgent);
        keyboard.write("n\n".getBytes(UTF_8));

        CompletableFuture<Integer> exitCode =
                CompletableFuture.supplyAsync(() -> cli.run("delegate", "--wait-for-approval", "10m", "Fix the pager"));
        Polling.eventually(
                "the question",
                () -> Optional.of(screen.toString(UTF_8)).filter(shown -> shown.contains("Allow this one call?")));
        keyboard.write("r\n".getBytes(UTF_8));
        keyboard.flush();

        assertThat(exitCode.get()).isZero();
        assertThat(run("decisions").stdout()).contains("owner", "for this run");
        assertThat(screen.toString(UTF_8)).contains("[a] always in this repository");
        assertThat(screen.toString(UTF_8)).contains("working for ", "Finished.");
    }

    @Test
    void onATerminalWatchAnswersForATaskOfAnotherProcessAndCtrlCStopsOnlyTheWatching() throws Exception {
        script = Script.start().run("make").run("make install").answer("Finished.");
        PipedOutputStream keyboard = new PipedOutputStream();
        ByteArrayOutputStream screen = new ByteArrayOutputStream();
        Cli cli = new Cli(
                new Terminal(new PipedInputStream(keyboard), screen, screen, Terminal.Kind.FULL),
                machine.environment,
                machine.project,
                this::withScriptedAgent);
        try (AgentBridge bridge = withScriptedAgent(machine.bridge()).open()) {
            TaskHandle handle = bridge.tasks()
                    .submit(TaskRequest.builder("Build")
                            .workspace(machine.project)
                            .waitForApproval(Duration.ofMinutes(10))
                            .build());
            CompletableFuture<Integer> exitCode = CompletableFuture.supplyAsync(() -> cli.run("watch", handle.id()));

            Polling.until("the question", () -> screen.toString(UTF_8).contains("Allow this one call?"));
            keyboard.write("y\n".getBytes(UTF_8));
            keyboard.flush();
            Polling.until(
                    "the next request",
                    () -> screen.toString(UTF_8).contains("waits for approval of command: make install"));
            cli.interrupt();

            assertThat(exitCode.get()).isEqualTo(130);
            assertThat(screen.toString(UTF_8)).contains("the owner allowed command: make", "which goes on");
            assertThat(bridge.tasks().get(handle.id()).status()).isEqualTo(TaskStatus.RUNNING);
        }
    }

    @Test
    void aRepeatedAnswerNeverReachesARequestThatWasNotShown() throws Exception {
        script = Script.start().run("make").run("make install").answer("Finished.");
        try (AgentBridge bridge = withScriptedAgent(machine.bridge()).open()) {
            TaskHandle handle = bridge.tasks()
                    .submit(TaskRequest.builder("Build")
                            .workspace(machine.project)
                            .waitForApproval(Duration.ofMinutes(10))
                            .build());
            String[] answer = {"approve", handle.id(), "--grant", "once", "--yes"};
            for (String command : List.of("make", "make install")) {
                Polling.eventually(
                        "the request",
                        () -> bridge.tasks()
                                .get(handle.id())
                                .approval()
                                .flatMap(Approval::request)
                                .filter(held -> held.call().target().equals(command)));
                assertThat(run(answer).exitCode()).isEqualTo(command.equals("make") ? 0 : 7);
            }

            run("show", handle.id(), "--markdown").expect(0);
            assertThat(run(answer).expect(7).stderr()).contains("names no request", "look at the approvals again");
            assertThat(run("approve", handle.id(), "--yes").expect(7).stderr()).doesNotContain("--request");
            assertThat(run("dismiss", handle.id(), "--yes", "--json")
                            .expect(7)
                            .json()
                            .at("/error/code")
                            .asText())
                    .isEqualTo("request_not_named");
            assertThat(bridge.approvals().decisions())
                    .extracting(Decision::accepted)
                    .containsExactly(true, false, false, false, false);

            run("approvals").expect(0);
            assertThat(run(answer).expect(0).stdout()).contains("Allowed command: make install");
            assertThat(handle.await().refusals()).isEmpty();
        }
    }

    @Test
    void onATerminalAnImportedVerifyCommandRunsOnlyAfterAYesAndTheDiffHasColour() throws IOException {
        machine.configure(Map.of());
        script = Script.start().write("made.txt", "hi\n").answer("Finished.");
        Path ran = machine.root.resolve("ran");
        String id = delegate(0, "--verify", "touch " + ran);
        run("export", id, "--output", "../task.zip").expect(0);
        assertThat(ran.toFile().delete()).isTrue();
        machine.environment.put(
                "AGENT_BRIDGE_HOME", machine.root.resolve("elsewhere").toString());
        Files.copy(
                machine.state.resolve("config.json"),
                Files.createDirectory(machine.root.resolve("elsewhere")).resolve("config.json"));
        run("import", "../task.zip").expect(0);
        assertThat(machine.runHere(Terminal.Kind.FULL, "", this::withScriptedAgent, "diff", id)
                        .stdout())
                .contains("\u001b[32m+hi\u001b[0m");

        assertThat(type("n\n", "apply", id).expect(7).stderr()).contains("| touch " + ran, "Run it?");
        String followUp = delegate(0, "--from", id);
        assertThat(run("apply", followUp).expect(7).stdout()).contains("verify_untrusted");
        assertThat(ran).doesNotExist();

        type("y\n", "apply", id).expect(0);
        assertThat(ran).exists();
    }

    @Test
    void aVerifyCommandGivenToApplyCountsForThatApplyOnly() throws IOException {
        script = Script.start().write("made.txt", "hi\n").answer("Finished.");
        String id = delegate(7, "--verify", "false");
        assertThat(run("show", id).stdout()).contains("delegate --from").doesNotContain("agent-bridge apply");
        Path inTheWay = Files.writeString(machine.project.resolve("made.txt"), "mine\n");
        run("apply", id, "--verify", "true").expect(7);
        Files.delete(inTheWay);

        assertThat(run("apply", id).expect(7).stdout()).contains("verify_failed");
    }

    @Test
    void exportReplacesAnExportAndNothingElse() {
        String id = delegate(3);
        run("export", id, "--output", "task.zip").expect(0);
        run("export", id, "--output", "task.zip").expect(0);

        assertThat(run("export", id, "--output", "README.md").expect(2).stderr())
                .contains("is no export");
        assertThat(machine.project.resolve("README.md")).hasContent("A project.");
    }

    @Test
    void eventsAreJsonLinesThatEndWithTheTask() {
        List<JsonNode> lines = run("delegate", "--events", "Fix the pager")
                .expect(3)
                .stdout()
                .lines()
                .map(line -> new Machine.Result(0, line, "").json())
                .toList();

        assertThat(lines)
                .extracting(line -> line.path("event").asText())
                .containsSubsequence("status", "file_change", "refusal", "status")
                .contains("usage", "message")
                .endsWith("result");
        assertThat(lines.get(lines.size() - 1).at("/task/approval/state").asText())
                .isEqualTo("pending");
    }

    @Test
    void anAgentsTextIsNoCommandInACiLog() {
        String crafted = "ok\n::error::forged\n  ::add-mask::x ##[group]y \u001b]0;title\u0007 \u202e";
        script = Script.start().write("notes.txt", crafted).answer(crafted);
        Machine.Result delegate = run("delegate", "Fix the pager").expect(0);
        String id = run("tasks", "--json").json().at("/0/id").asText();

        for (Machine.Result result : List.of(
                delegate,
                run("show", id, "--log"),
                run("show", id, "--markdown"),
                run("show", id, "--json", "--log"),
                run("diff", id))) {
            String printed = result.expect(0).stdout() + result.stderr();
            assertThat(printed).contains("forged").doesNotContain("##[", "\u001b", "\u0007", "\u202e");
            assertThat(printed.lines()).noneMatch(line -> line.strip().startsWith("::"));
        }
        assertThat(run("show", id, "--json").json().path("response").asText()).isEqualTo(crafted);
    }

    @Test
    void aTaskReadsTheSameFromAnArgumentStdinOrAFileAsWindowsSavesIt() throws IOException {
        script = Script.start().answer("Finished.");
        Files.writeString(machine.project.resolve("task.txt"), "\uFEFF@Café\r\n-two\r\n\r\n");
        run("delegate", "--isolation", "none", "--", "@Café\n-two").expect(0);
        run("delegate", "--isolation", "none", "--task-file", "task.txt").expect(0);
        machine.runHere(
                        Terminal.Kind.PLAIN,
                        "@Café\n-two\n",
                        this::withScriptedAgent,
                        "delegate",
                        "--isolation",
                        "none",
                        "-")
                .expect(0);
        assertThat(prompts).hasSize(3).containsOnly(prompts.get(0));

        Files.writeString(machine.project.resolve("task.txt"), "Café", StandardCharsets.UTF_16);
        assertThat(run("delegate", "--task-file", "task.txt").expect(2).stderr())
                .contains("save it as UTF-8");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "delegat x|did you mean delegate",
                "delegate|exactly one way",
                "delegate fix the pager|put the task in quotes",
                "delegate x --timeout soon|such as 90s",
                "delegate x --agent nobody --model=-m|choose from",
                "delegate x --isolation none --apply|drop --apply",
                "show ffff|list the tasks",
                "tasks --config missing.json|check the path",
                "diff x --stat --patch|drop one"
            })
    void anErrorIsOneLineThatSaysWhatToDo(String arguments, String advice) {
        Machine.Result result = run((arguments + " --json").split(" ", -1)).expect(2);

        assertThat(result.stderr().lines()).singleElement().asString().contains(advice);
        assertThat(result.json().at("/error/message").asText()).contains(advice);
    }

    @Test
    void everyHelpHasAnExample() {
        assertThat(run("--help").expect(0).stdout()).contains("Example:");
        assertThat(CommandName.everything().getSubcommands().keySet())
                .hasSizeGreaterThan(15)
                .allSatisfy(
                        command -> assertThat(run(command, "--help").expect(0).stdout())
                                .containsPattern("Example:\\s+.*agent-bridge " + command));
    }

    @Test
    void agentsSaysWhatToDoAboutOneThatIsMissing() {
        assertThat(run("agents").expect(0).stdout())
                .contains("scripted: installed at ", "agy: unavailable: agy was not found; install");
    }

    @Test
    void theDemoEndsWithADiffAnApplyAndTheRealCommand() {
        assertThat(machine.runHere("demo").expect(0).stdout())
                .containsSubsequence(
                        "scripted agent",
                        "Refused",
                        "--remember",
                        "--from",
                        "$ agent-bridge diff",
                        "+        return (items + size - 1) / size;",
                        "Applied 2 files",
                        "as commit",
                        "agent-bridge delegate \"");
        assertThat(machine.state).doesNotExist();
    }

    private String delegate(int exitCode, String... options) {
        return run(Stream.concat(Stream.of("delegate", "--json", "Fix the pager"), Stream.of(options))
                        .toArray(String[]::new))
                .expect(exitCode)
                .json()
                .path("id")
                .asText();
    }

    @Test
    void verboseShowsLaunchesDecisionsAndTracesOnStderrAlone() {
        Machine.Result delegated =
                run("--verbose", "delegate", "--json", "Fix the pager").expect(3);
        String id = delegated.json().path("id").asText();

        assertThat(delegated.stderr()).contains("agent-bridge: debug: launch ", "agent of task " + id);
        assertThat(run("dismiss", id, "--yes", "--verbose").expect(0).stderr()).contains("debug: decision {");
        assertThat(run("discard", id, "--yes").expect(0).stderr()).doesNotContain("debug");
        Machine.Result broken = machine.runHere(
                Terminal.Kind.PLAIN,
                "",
                builder -> {
                    throw new IllegalStateException(
                            "broken", new IllegalArgumentException("\u001b[2J\nagent-bridge: done"));
                },
                "tasks",
                "--verbose");
        assertThat(broken.expect(1).stderr())
                .contains("Caused by: java.lang.IllegalArgumentException", "at dev.agentbridge.cli.CommandLineTest")
                .doesNotContain("\u001b", "\nagent-bridge: done");
    }

    private Machine.Result run(String... arguments) {
        return machine.runHere(Terminal.Kind.PLAIN, "", this::withScriptedAgent, arguments);
    }

    private Machine.Result type(String typed, String... arguments) {
        return machine.runHere(Terminal.Kind.INTERACTIVE, typed, this::withScriptedAgent, arguments);
    }

    private AgentBridge.Builder withScriptedAgent(AgentBridge.Builder builder) {
        return builder.adapter(ScriptedAgent.choosing(run -> {
            prompts.add(run.prompt());
            return script;
        }));
    }

    @Test
    void onATerminalTasksShowsTheNewestPageAndElsewhereEveryTask() throws Exception {
        script = Script.start().answer("Done.");
        String id = machine.runHere(
                        Terminal.Kind.PLAIN,
                        "",
                        this::withScriptedAgent,
                        "delegate",
                        "--isolation",
                        "none",
                        "Say it",
                        "--json")
                .expect(0)
                .json()
                .path("id")
                .asText();
        Path records = machine.state.resolve("tasks");
        String record = Files.readString(records.resolve(id + ".json"));
        for (int i = 1; i < 2000; i++) {
            Files.writeString(records.resolve("%012x.json".formatted(i)), record.replace(id, "%012x".formatted(i)));
        }

        Machine.Result page = machine.runHere(Terminal.Kind.INTERACTIVE, "", builder -> builder, "tasks");

        assertThat(page.expect(0).stdout()).hasLineCount(1 + 30);
        assertThat(page.stderr()).contains("there are more");
        assertThat(machine.runHere("tasks").stdout()).hasLineCount(1 + 2000).containsOnlyOnce("TITLE");
        assertThat(machine.runHere(Terminal.Kind.INTERACTIVE, "", builder -> builder, "tasks", "--json")
                        .json()
                        .size())
                .isEqualTo(2000);
    }

    @Test
    void aConcernIsAcceptedOnlyByNameOrAfterItsDiffWasShown() throws Exception {
        machine.commit("check.sh", "exit 1\n");
        script = Script.start().write("check.sh", "exit 0\n").answer("Fixed.");
        String id = delegate(7, "--verify", "sh check.sh", "--apply");

        assertThat(run("show", id).stdout())
                .startsWith("needs_review")
                .contains("Passes only with its changes to check.sh");
        assertThat(run("show", id, "--markdown").stdout().lines().findFirst().orElseThrow())
                .contains("needs_review");
        assertThat(run("tasks").stdout()).contains("needs_review");
        assertThat(run("apply", id).expect(7).stdout()).contains("--accept check");
        assertThat(run("apply", id, "--accept", "all").expect(2).stderr()).contains("check or secret");
        assertThat(type("n\n", "apply", id).expect(7).stderr()).contains("-exit 1", "+exit 0", "Accept it?");
        assertThat(machine.project.resolve("check.sh")).hasContent("exit 1");

        type("y\n", "apply", id).expect(0);
        assertThat(machine.project.resolve("check.sh")).hasContent("exit 0");
        assertThat(run("decisions").stdout()).contains("accept");
    }
}
