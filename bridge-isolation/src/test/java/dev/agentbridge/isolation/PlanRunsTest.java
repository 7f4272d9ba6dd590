package dev.agentbridge.isolation;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.agentbridge.AgentBridge;
import dev.agentbridge.model.Change;
import dev.agentbridge.model.Failure;
import dev.agentbridge.model.Plan;
import dev.agentbridge.model.PlanStatus;
import dev.agentbridge.model.Task;
import dev.agentbridge.model.TaskRequest;
import dev.agentbridge.testing.NeedsSh;
import dev.agentbridge.testing.Polling;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Which steps of a plan from a file are run, and from what. */
@NeedsSh
class PlanRunsTest {
    private static final String DIAMOND = """
        {"name": "export", "steps": [
          {"id": "model", "task": "echo model >> ~/runs; seq 9 > report; echo Made the heron.", "owns": ["report"]},
          {"id": "csv", "task": "echo csv >> ~/runs; %s", "after": ["model"]},
          {"id": "json", "task": "echo json >> ~/runs; %s", "after": ["model"], "agent": "other"},
          {"id": "docs", "task": "echo docs >> ~/runs; %s", "after": ["csv", "json"], "owns": ["docs"]}]}
        """;
    private static final String CSV = "perl -pi -e s/^1/csv/ report; echo Wrote commas.";
    private static final String JSON = "perl -pi -e s/^9/json/ report; touch json";
    private static final String DOCS = "mkdir docs; cp report docs; printenv PROMPT > ~/prompt";

    private ScriptedOwner owner;
    private Path file;

    @BeforeEach
    void makeOwner(@TempDir Path directory) throws Exception {
        owner = new ScriptedOwner(directory);
        file = owner.machine.root.resolve("plan.json");
    }

    @AfterEach
    void closeBridge() {
        owner.close();
    }

    @Test
    void aPlanIsListedAsItWasLastRunUntilItsTasksArePruned() throws Exception {
        write(DIAMOND.formatted("exit 1", JSON, DOCS));
        owner.bridge.plans().status(read());
        assertThat(owner.bridge.plans().list()).isEmpty();
        run();
        assertThat(owner.bridge.plans().list())
                .singleElement()
                .satisfies(plan -> assertThat(states(owner.bridge.plans().status(plan)))
                        .containsExactly("done", "failed", "done", "blocked"));

        write(DIAMOND.formatted(CSV, JSON, DOCS));
        Task all = run().result().orElseThrow();
        owner.bridge.tasks().prune(Duration.ZERO);
        assertThat(owner.bridge.plans().list())
                .singleElement()
                .satisfies(plan -> assertThat(
                                owner.bridge.plans().status(plan).result().map(Task::id))
                        .contains(all.id()));

        owner.applyWell(all);
        owner.bridge.tasks().prune(Duration.ZERO);
        assertThat(owner.bridge.plans().list()).isEmpty();
    }

    @Test
    void anEditAnAmendmentOrADiscardRunsOnlyThatStepAndThoseAfterIt() throws Exception {
        write(DIAMOND.formatted("exit 1", JSON, DOCS));
        assertThat(states(run())).containsExactly("done", "failed", "done", "blocked");
        assertThat(run().result()).isEmpty();
        assertThat(runs()).hasSize(3);

        write(DIAMOND.formatted(CSV, JSON, DOCS));
        assertThat(states(owner.bridge.plans().status(read()))).containsExactly("done", "pending", "done", "pending");
        PlanStatus done = run();
        assertThat(done.result()).isPresent();
        assertThat(runs()).containsExactly("csv", "docs");

        Files.writeString(taskOf(done, 2).worktree().orElseThrow().resolve("json"), "By the owner.");
        owner.amend(taskOf(done, 2).id(), ScriptedOwner.Ending.WELL);
        finish();
        assertThat(runs()).containsExactly("docs");

        owner.bridge.changes().discard(taskOf(done, 1).id());
        owner.applyWell(finish());
        assertThat(runs()).containsExactly("csv", "docs");
        assertThat(owner.project.resolve("json")).hasContent("By the owner.");
    }

    @Test
    void uncommittedEditsReachEveryStepAndCountForNone() throws Exception {
        owner.shell("seq 9 > draft");
        write(
                "{'name': 'p', 'include_uncommitted': true, 'steps': [{'id': 'a', 'task': 'sleep 1; perl -pi -e s/1/a/ draft'}, {'id': 'b', 'task': 'cp draft b'}, {'id': 'c', 'task': 'touch c', 'after': ['a', 'b']}]}"
                        .replace('\'', '"'));

        assertThat(owner.applyWell(finish()).changes())
                .extracting(Change::kind)
                .containsExactly(Change.Kind.ADDED, Change.Kind.ADDED, Change.Kind.MODIFIED);
    }

    @Test
    void aFollowUpOfAJoinedStepIsJudgedOnItsOwnChangesToo() throws Exception {
        write(DIAMOND.formatted(CSV, JSON, DOCS));
        String last = finish().id();
        owner.commit("touch owners");

        Task followUp = owner.runWell(owner.request("touch docs/more").from(last));
        owner.runAndApply(owner.request("true").from(followUp.id()).onto("HEAD"));

        assertThat(owner.status()).hasSize(4);
    }

    @Test
    void aStepThatWasCutShortGoesOnFromItsWork() throws Exception {
        write(DIAMOND.formatted("test -e half || { touch half; echo @fail QUOTA; exit; }; mv half whole", JSON, DOCS));
        PlanStatus stopped = run();
        assertThat(states(stopped)).containsExactly("done", "failed", "done", "blocked");
        assertThat(taskOf(stopped, 1).failure()).map(Failure::cause).contains(Failure.Cause.QUOTA);

        owner.applyWell(finish());

        assertThat(owner.status()).contains("?? whole", "?? json").doesNotContain("?? half");
    }

    @Test
    void aFileAsPeopleSaveItIsTheSamePlan() throws Exception {
        Files.writeString(file.resolveSibling("task.txt"), "\uFEFFtouch a\r\necho '{}'\r\n");
        write(
                "\uFEFF// Ours\r\n{\"name\": \"p\", \"steps\": [{\"id\": \"a\", \"task_file\": \"task.txt\", \"schema\": {\"type\": \"object\"},},],}\r\n");
        String id = finish().id();

        write(
                "{\"steps\": [{\"task\": \"touch a\\necho '{}'\", \"id\": \"a\", \"schema\": {\"type\":\"object\"}}], \"name\": \"p\"}");

        assertThat(finish().id()).isEqualTo(id);
    }

    @Test
    void anInterruptCancelsTheStepsUnderWay() throws Exception {
        TaskRequest endless = TaskRequest.builder("touch half ~/started; sleep 3600")
                .workspace(owner.project)
                .build();
        Plan plan = Plan.builder("p").step("a", endless).step("b", endless, "a").build();
        try (AgentBridge bridge = owner.builder().open()) {
            FutureTask<PlanStatus> run = new FutureTask<>(() -> bridge.plans().run(plan));
            Thread thread = new Thread(run);
            thread.start();
            Polling.until("the step's start", () -> Files.exists(owner.machine.home.resolve("started")));
            assertThat(bridge.plans().status(plan).steps())
                    .extracting(PlanStatus.Step::state)
                    .containsExactly(PlanStatus.State.RUNNING, PlanStatus.State.PENDING);

            thread.interrupt();

            assertThatThrownBy(run::get).hasCauseInstanceOf(InterruptedException.class);
            assertThat(bridge.tasks().list())
                    .singleElement()
                    .satisfies(task -> assertThat(task.cancelReason()).isPresent())
                    .satisfies(task -> assertThat(task.changes()).hasSize(1));
        }
    }

    private void write(String plan) throws IOException {
        Files.writeString(file, plan);
    }

    private Plan read() {
        return owner.bridge.plans().read(file, owner.project);
    }

    private PlanStatus run() throws InterruptedException {
        return owner.bridge.plans().run(read());
    }

    /** Runs the plan, which must get done, and gives its result. */
    private Task finish() throws InterruptedException {
        return run().result().orElseThrow();
    }

    private static List<String> states(PlanStatus plan) {
        return plan.steps().stream()
                .map(step -> step.state().name().toLowerCase(Locale.ROOT))
                .toList();
    }

    private static Task taskOf(PlanStatus plan, int step) {
        return plan.steps().get(step).task().orElseThrow();
    }

    /** The steps whose agents have run since the last call. */
    private List<String> runs() throws IOException {
        Path ledger = owner.machine.home.resolve("runs");
        List<String> steps = Files.readAllLines(ledger);
        Files.writeString(ledger, "");
        return steps;
    }
}
