package dev.agentbridge;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.agentbridge.model.Approval;
import dev.agentbridge.model.BridgeException;
import dev.agentbridge.model.Decision;
import dev.agentbridge.model.Grant;
import dev.agentbridge.model.HeldRequest;
import dev.agentbridge.model.Refusal;
import dev.agentbridge.model.Subscription;
import dev.agentbridge.model.Task;
import dev.agentbridge.model.TaskStatus;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class HeldRequestsTest {
    @AutoClose
    private final Bench bench = new Bench();

    private final AgentBridge bridge = bench.open();
    private final ApprovalQueue owner = bench.open().approvals();

    @Test
    void anAnswerCoversTheOneRequestThatItNames() throws Exception {
        TaskHandle handle = submit(bridge, "hold make", "hold make", "answer Done.");
        HeldRequest first = nextRequest(handle, "");
        owner.allow(handle.id(), first.id());
        HeldRequest second = nextRequest(handle, first.id());

        Bench.refusal(BridgeException.Code.ALREADY_DECIDED, () -> owner.allow(handle.id(), first.id()));
        owner.decline(handle.id(), second.id());

        Task task = handle.await();
        assertThat(answers(task)).containsExactly("make was allowed", "make was declined");
        assertThat(task.refusals()).extracting(Refusal::reason).containsExactly(Refusal.Reason.DECLINED);
        assertThat(owner.pending()).isEmpty();
        assertThat(owner.decisions())
                .filteredOn(Decision::accepted)
                .extracting(Decision::action, Decision::requestId)
                .containsExactly(
                        tuple(Decision.Action.ALLOW, Optional.of(first.id())),
                        tuple(Decision.Action.DECLINE, Optional.of(second.id())));
    }

    @Test
    void aRequestThatNobodyAnswersIsDeclinedAndBecomesPending() throws Exception {
        Task task = bridge.tasks()
                .run(bench.steps("hold make", "answer Stopped.")
                        .waitForApproval(Duration.ofMillis(200))
                        .build());

        assertThat(answers(task)).containsExactly("make was declined");
        assertPendingAfterExpiry(task, "nobody answered in time");
    }

    @Test
    void aRequestWhoseAgentDiesBecomesPending() throws Exception {
        TaskHandle handle = submit(bridge, "asks make", "await go", "exit 1");
        HeldRequest request = nextRequest(handle, "");

        bench.signal("go");

        assertPendingAfterExpiry(handle.await(), "the run ended");
        Bench.refusal(BridgeException.Code.ALREADY_DECIDED, () -> owner.allow(handle.id(), request.id()));
    }

    @Test
    void aRequestWhoseSupervisorFailsBecomesPending() throws Exception {
        AtomicBoolean full = new AtomicBoolean();
        AgentBridge failing = bench.open(builder -> builder.store(files -> new FailingStore(files, full)));
        TaskHandle handle = submit(failing, "hold make");
        nextRequest(handle, "");

        full.set(true);
        failing.close();

        assertPendingAfterExpiry(bridge.tasks().get(handle.id()), "the supervising process died");
    }

    @Test
    void aWithdrawnRequestTakesNoAnswerAndIsNoRefusal() throws Exception {
        TaskHandle handle = submit(bridge, "asks make", "await go", "withdraw", "hold test", "answer Done.");
        HeldRequest withdrawn = nextRequest(handle, "");
        bench.signal("go");
        HeldRequest next = nextRequest(handle, withdrawn.id());

        Bench.refusal(BridgeException.Code.ALREADY_DECIDED, () -> owner.decline(handle.id(), withdrawn.id()));
        owner.allow(handle.id(), next.id());

        assertThat(answers(handle.await())).containsExactly("test was allowed");
        assertThat(handle.await().approval()).isEmpty();
    }

    @Test
    void aHandlerAllowsDeclinesOrLeavesToTheQueueAsItDoesByThrowing() throws Exception {
        AgentBridge handled = bench.open(builder ->
                builder.approvalHandler((task, request) -> ApprovalHandler.Answer.valueOf(request.detail())));
        TaskHandle handle =
                submit(handled, "hold ALLOW", "hold DECLINE", "hold LEAVE_TO_QUEUE", "hold nonsense", "answer Done.");

        for (String left : List.of("LEAVE_TO_QUEUE", "nonsense")) {
            Task waiting = Bench.await(
                    bridge,
                    handle.id(),
                    task -> task.approval()
                            .flatMap(Approval::request)
                            .filter(request -> request.detail().equals(left))
                            .isPresent());
            owner.allow(
                    handle.id(),
                    waiting.approval().flatMap(Approval::request).orElseThrow().id());
        }

        assertThat(answers(handle.await()))
                .containsExactly(
                        "ALLOW was allowed",
                        "DECLINE was declined",
                        "LEAVE_TO_QUEUE was allowed",
                        "nonsense was allowed");
        assertThat(owner.decisions())
                .extracting(Decision::action)
                .containsExactly(
                        Decision.Action.ALLOW, Decision.Action.DECLINE, Decision.Action.ALLOW, Decision.Action.ALLOW);
    }

    @Test
    void aHandlerIsInterruptedWhenSomeoneElseAnswers() throws Exception {
        CountDownLatch asked = new CountDownLatch(1);
        CountDownLatch released = new CountDownLatch(1);
        AgentBridge handled = bench.open(builder -> builder.approvalHandler((task, request) -> {
            asked.countDown();
            try {
                return new SynchronousQueue<ApprovalHandler.Answer>().take();
            } finally {
                released.countDown();
            }
        }));
        TaskHandle handle = submit(handled, "hold make", "await never");
        asked.await();

        owner.decline(handle.id(), nextRequest(handle, "").id());

        assertThat(released.await(Bench.PATIENCE.toSeconds(), TimeUnit.SECONDS)).isTrue();
    }

    @Test
    void timeSpentWaitingCountsAgainstNeitherTimeout() throws Exception {
        Duration timeout = Duration.ofSeconds(8);

        Task task = bridge.tasks()
                .run(bench.steps("hold make", "answer Done.")
                        .timeout(timeout)
                        .idleTimeout(timeout)
                        .waitForApproval(timeout.plusSeconds(1))
                        .build());

        assertThat(task.status()).isEqualTo(TaskStatus.COMPLETED);
        assertThat(task.attempts().get(0).duration()).isGreaterThan(timeout);
    }

    @Test
    void aSubscriberSeesATaskEnterChangeAndLeaveWhoeverCausesIt() throws Exception {
        BlockingQueue<Optional<Approval.State>> seen = new LinkedBlockingQueue<>();
        try (Subscription subscription =
                owner.subscribe(task -> seen.add(task.approval().map(Approval::state)))) {
            TaskHandle handle = submit(bridge, "hold make", "await go", "need test");
            assertThat(seen.take()).contains(Approval.State.WAITING);

            bridge.approvals().allow(handle.id(), nextRequest(handle, "").id());
            assertThat(seen.take()).isEmpty();

            bench.signal("go");
            assertThat(seen.take()).contains(Approval.State.PENDING);

            bridge.approvals().dismiss(handle.id());
            assertThat(seen.take()).contains(Approval.State.DISMISSED);
        }
    }

    private TaskHandle submit(AgentBridge to, String... steps) {
        return to.tasks()
                .submit(bench.steps(steps).waitForApproval(Duration.ofHours(1)).build());
    }

    private HeldRequest nextRequest(TaskHandle handle, String earlier) throws InterruptedException {
        Function<Task, Optional<HeldRequest>> request = task -> task.approval()
                .flatMap(Approval::request)
                .filter(held -> !held.id().equals(earlier));
        return request.apply(Bench.await(
                        bridge, handle.id(), task -> request.apply(task).isPresent()))
                .orElseThrow();
    }

    private List<String> answers(Task task) {
        return bridge.tasks()
                .log(task.id(), TaskManager.Log.STDOUT)
                .lines()
                .filter(line -> line.startsWith("say "))
                .map(line -> line.substring("say ".length()))
                .toList();
    }

    private void assertPendingAfterExpiry(Task task, String why) {
        assertThat(task.approval().map(Approval::state)).contains(Approval.State.PENDING);
        assertThat(task.approval().orElseThrow().defaultGrants()).containsExactly(Grant.command("make"));
        assertThat(owner.decisions())
                .extracting(Decision::action, Decision::detail)
                .containsExactly(tuple(Decision.Action.EXPIRE, "command make: " + why));
    }
}
