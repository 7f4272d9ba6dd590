package dev.agentbridge;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.entry;
import static org.assertj.core.api.Assertions.tuple;

import dev.agentbridge.model.BridgeException;
import dev.agentbridge.model.Decision;
import dev.agentbridge.model.Failure;
import dev.agentbridge.model.Grant;
import dev.agentbridge.model.GrantOption;
import dev.agentbridge.model.Refusal;
import dev.agentbridge.model.Rule;
import dev.agentbridge.model.StandingRule;
import dev.agentbridge.model.Task;
import dev.agentbridge.model.TaskRequest;
import dev.agentbridge.model.TaskStatus;
import dev.agentbridge.testing.FakeAdapter;
import dev.agentbridge.testing.TestLinks;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

class GrantsTest {
    private static final Grant MAKE = Grant.command("make");
    private static final Grant TEST = Grant.command("test");
    private static final Grant ANY_DIRECTORY = new Grant(Grant.DIR, "");
    private static final Grant WIDE = Grant.parse("alpha");

    @AutoClose
    private final Bench bench = new Bench();

    private final AgentBridge bridge = bench.open();
    private final ApprovalQueue approvals = bridge.approvals();

    @Test
    void aGrantReachesOneRunWhosePromptAddsOnlyThatGrant() throws Exception {
        TaskRequest request = bench.request("need make", "answer Done.");
        Task refused = bridge.tasks().run(request);
        assertThat(offered(refused)).containsExactly(MAKE, ANY_DIRECTORY, WIDE);

        Task rerun = approvals.approve(refused.id(), Rerun.with(MAKE));
        Task next = bridge.tasks().run(request);

        assertThat(rerun.response()).contains("Done.");
        assertThat(rerun.retryOf()).contains(refused.id());
        assertThat(approvals.pending()).extracting(Task::id).containsExactly(next.id());
        assertThat(bench.alpha.launches)
                .extracting(FakeAdapter.Launched::grants)
                .containsExactly(List.of(), List.of(MAKE), List.of());
        String first = bench.alpha.launches.get(0).prompt();
        assertThat(bench.alpha.launches.get(1).prompt())
                .contains("- command:make\n")
                .satisfies(prompt -> assertThat(prompt.replaceFirst("The owner also allows these.*\n\n.*\n\n", ""))
                        .isEqualTo(first));
        assertThat(bench.alpha.launches.get(2).prompt()).isEqualTo(first);
        assertThat(approvals.decisions())
                .extracting(Decision::action, Decision::grants, Decision::rerunId)
                .containsExactly(tuple(Decision.Action.APPROVE, List.of(MAKE), Optional.of(rerun.id())));
    }

    @ParameterizedTest
    @ValueSource(strings = {"the switch", "the handle", "another bridge"})
    void anApprovalIsNotLostWhenItsRerunIsCanceledInTheQueue(String by) throws Exception {
        bench.configure("{\"max_parallel\": 1}");
        Task refused = bridge.tasks().run(bench.request("need make", "answer Done."));
        TaskHandle blocker = bridge.tasks().submit(bench.request("await never"));
        TaskHandle rerun = approvals.submit(refused.id(), Rerun.with(MAKE));

        switch (by) {
            case "the switch" -> bench.configure("{\"max_parallel\": 1, \"delegation\": false}");
            case "the handle" -> rerun.cancel();
            default -> bench.open().tasks().cancel(rerun.id());
        }

        assertThat(rerun.await().status()).isEqualTo(TaskStatus.CANCELED);
        assertThat(offered(approvals.pending().get(0))).isEqualTo(offered(refused));
        blocker.cancel();
    }

    @Test
    void noGrantAtAllIsNeverTakenForTheDefaults() {
        assertThatThrownBy(() -> Rerun.with(List.of())).hasMessageContaining("no grant was named");
    }

    @Test
    void aPredecessorsGrantIsOfferedAgainAndNeverInheritedEvenByAResumedConversation() throws Exception {
        Task first = bridge.tasks().run(bench.request("need make", "need test", "answer Done."));
        Task second = approvals.approve(first.id(), Rerun.with(MAKE));
        assertThat(second.approval().orElseThrow().suggestedGrants()).containsExactly(MAKE, TEST);

        Task third = approvals.approve(second.id(), Rerun.with(TEST).continuing());

        assertThat(bench.alpha.launches.get(2).grants()).containsExactly(TEST);
        assertThat(bench.alpha.launches.get(2).conversation()).contains("conversation");
        assertThat(third.refusals()).extracting(Refusal::target).containsExactly("make");
        assertThat(approvals.approve(third.id(), Rerun.withDefaults()).response())
                .contains("Done.");
    }

    @Test
    void aGrantThatDidNotHelpIsNotOfferedAgain() throws Exception {
        Task rerun = approvals.approve(
                bridge.tasks()
                        .run(bench.request("refused make", "answer Stopped."))
                        .id(),
                Rerun.with(MAKE));

        assertThat(offered(rerun)).doesNotContain(MAKE);
        assertThat(rerun.warnings()).singleElement().asString().contains("command:make did not help");
    }

    @ParameterizedTest
    @EnumSource(names = {"QUOTA", "AUTH", "SETUP"})
    void aRerunThatCouldNotUseItsGrantIsPendingWithTheSameOptions(Failure.Cause cause) throws Exception {
        Task refused = bridge.tasks().run(bench.request("when broken fail " + cause, "need make", "answer Done."));
        bench.signal("broken");

        Task rerun = approvals.approve(refused.id(), Rerun.with(MAKE));

        assertThat(rerun.failure().map(Failure::cause)).contains(cause);
        assertThat(rerun.needsDecision()).isTrue();
        assertThat(offered(rerun)).isEqualTo(offered(refused));
    }

    @Test
    void ofManyThreadsThatDecideAtOnceOneDoesAndEveryAttemptIsLogged() throws Exception {
        String id = pending().id();
        ExecutorService threads = Executors.newFixedThreadPool(16);
        List<Callable<Task>> attempts = IntStream.range(0, 16)
                .<Callable<Task>>mapToObj(
                        i -> () -> i % 4 == 3 ? approvals.dismiss(id) : approvals.approve(id, Rerun.with(MAKE)))
                .toList();

        threads.invokeAll(attempts);
        threads.shutdown();

        assertThat(approvals.decisions())
                .hasSize(16)
                .filteredOn(Decision::accepted)
                .singleElement()
                .satisfies(winner ->
                        assertThat(bench.alpha.launches).hasSize(winner.action() == Decision.Action.APPROVE ? 2 : 1));
    }

    @Test
    void aProfileThatHasChangedItsTypeGetsNoGrantAtApproval() throws Exception {
        Task refused = pending();
        bench.configure("{'agents': {'alpha': {'type': 'beta'}}}");

        Bench.refusal(BridgeException.Code.GRANT_REFUSED, () -> approvals.submit(refused.id(), Rerun.with(MAKE)));
        assertThat(approvals.pending()).hasSize(1);
    }

    @Test
    void aProfileThatHasChangedItsTypeGetsNoGrantAtLaunch() throws Exception {
        TaskHandle rerun = approveBehindAnotherTask(MAKE);

        bench.configure("{'agents': {'alpha': {'type': 'beta'}}}");
        bench.signal("go");

        assertThat(rerun.await().failure().map(Failure::cause)).contains(Failure.Cause.SETUP);
        assertThat(bench.beta.launches).isEmpty();
    }

    @Test
    void aDirectoryIsGrantedByItsRealPath() throws Exception {
        Path cache = bench.directory("home/cache");
        TestLinks.create(bench.home.resolve("link"), cache);

        assertThat(approvals
                        .approve(pending().id(), Rerun.with(Grant.parse("dir:~/link")))
                        .grants())
                .containsExactly(Grant.directory(cache));
    }

    @Test
    void aDirectoryThatIsSwappedForALinkAfterApprovalIsRefusedAtLaunch() throws Exception {
        Path cache = bench.directory("cache");
        TaskHandle rerun = approveBehindAnotherTask(Grant.directory(cache));

        Files.delete(cache);
        TestLinks.create(cache, bench.directory("elsewhere"));
        bench.signal("go");

        assertThat(rerun.await().failure().orElseThrow().message()).contains("leads through a link");
        assertThat(bench.alpha.launches).allMatch(launch -> launch.grants().isEmpty());
    }

    @Test
    void onlyANarrowReadAndAPlainHostAreOffered() throws Exception {
        List<String> narrow = List.of("read:" + bench.home.resolve("notes.txt"), "host:docs.example.org");
        List<String> others = List.of(
                "read:notes.txt",
                "read:" + bench.home,
                "read:" + bench.state.resolve("tasks/any.json"),
                "read:" + bench.home.resolve("settings/alpha/login"),
                "host:*.example.org",
                "host:example.org/path");

        Task task = bridge.tasks()
                .run(bench.request(Stream.concat(narrow.stream(), others.stream())
                        .map(grant -> "refused " + grant)
                        .toArray(String[]::new)));

        assertThat(task.approval().orElseThrow().suggestedGrants())
                .map(Grant::toString)
                .isEqualTo(narrow);
    }

    @Test
    void noDirectoryGrantOpensWhatGuardsTheOwner() throws Exception {
        String id = pending().id();
        Map<Object, String> reasons = Map.ofEntries(
                entry("", "absolute path"),
                entry("cache", "absolute path"),
                entry(bench.root.resolve("missing"), "no existing directory"),
                entry(Files.createFile(bench.root.resolve("file")), "no existing directory"),
                entry("/", "a root or the home"),
                entry("~", "a root or the home"),
                entry(bench.root, "a root or the home"),
                entry(bench.directory("home/cache").resolve(".."), "a root or the home"),
                entry(bench.state, "no agent may write"),
                entry(bench.state.getParent(), "no agent may write"),
                entry(bench.state.resolve("tasks"), "no agent may write"),
                entry(TestLinks.create(bench.root.resolve("innocent"), bench.state), "no agent may write"),
                entry(bench.directory("home/settings/alpha/rules"), "no agent may write"),
                entry(bench.home.resolve("settings"), "no agent may write"));

        reasons.forEach((path, reason) -> assertThat(Bench.refusal(
                        BridgeException.Code.GRANT_REFUSED,
                        () -> approvals.submit(id, Rerun.with(Grant.parse("dir:" + path)))))
                .contains(reason));

        assertThat(approvals.decisions()).hasSize(reasons.size()).noneMatch(Decision::accepted);
        assertThat(approvals.pending()).hasSize(1);
    }

    @Test
    void aCallerInsideATaskIsRefusedOnlyByThatTasksStateDirectory() throws Exception {
        Task task = bridge.tasks().run(bench.request("environment", "need make"));
        bench.environment.put(
                "AGENT_BRIDGE_TASKS",
                bridge.tasks()
                        .log(task.id(), TaskManager.Log.STDERR)
                        .lines()
                        .filter(line -> line.startsWith("AGENT_BRIDGE_TASKS="))
                        .findFirst()
                        .orElseThrow()
                        .split("=", 2)[1]);
        AgentBridge inside = bench.open();

        Bench.refusal(BridgeException.Code.INSIDE_TASK, () -> inside.approvals().submit(task.id(), Rerun.with(MAKE)));
        Bench.refusal(BridgeException.Code.INSIDE_TASK, () -> inside.approvals().allow(task.id(), "any"));
        Bench.refusal(
                BridgeException.Code.INSIDE_TASK,
                () -> inside.tasks().prune(Duration.ZERO).removed());
        Bench.refusal(BridgeException.Code.INSIDE_TASK, () -> inside.rules().addEverywhere(Rule.allow("command:make")));
        StandingRule owners = bridge.rules().addEverywhere(Rule.deny("command:make"));
        Bench.refusal(BridgeException.Code.INSIDE_TASK, () -> inside.rules().remove(owners));
        assertThat(bridge.rules().all()).containsExactly(owners);
        bridge.rules().remove(owners);

        assertThat(inside.approvals().pending()).hasSize(1);
        assertThat(bench.open(builder -> builder.stateDirectory(bench.root.resolve("other")))
                        .tasks()
                        .run(bench.request("answer Done."))
                        .status())
                .isEqualTo(TaskStatus.COMPLETED);
    }

    private TaskHandle approveBehindAnotherTask(Grant grant) throws Exception {
        bench.configure("{'max_parallel': 1}");
        Task refused = pending();
        bridge.tasks().submit(bench.request("await go", "answer Done."));
        Bench.until(() -> bench.alpha.launches.size() == 2);
        return approvals.submit(refused.id(), Rerun.with(grant));
    }

    private Task pending() throws InterruptedException {
        return bridge.tasks().run(bench.request("need make", "answer Done."));
    }

    private static List<Grant> offered(Task task) {
        return task.approval().orElseThrow().options().stream()
                .map(GrantOption::grant)
                .toList();
    }
}
