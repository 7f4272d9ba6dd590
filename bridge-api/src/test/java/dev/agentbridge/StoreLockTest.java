package dev.agentbridge;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentbridge.internal.support.Postponed;
import dev.agentbridge.internal.support.ProblemReporter;
import dev.agentbridge.model.Approval;
import dev.agentbridge.model.GrantOption;
import dev.agentbridge.model.Refusal;
import dev.agentbridge.model.TaskStatus;
import dev.agentbridge.spi.RunContext;
import dev.agentbridge.spi.TaskStore;
import dev.agentbridge.testing.FakeAdapter;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** No adapter and no embedder is called under the store's lock, since every process would wait for a slow one. */
class StoreLockTest {
    @AutoClose
    private final Bench bench = new Bench();

    private final AtomicReference<TaskStore> store = new AtomicReference<>();
    private final List<Boolean> lockWasFree = new CopyOnWriteArrayList<>();
    private final FakeAdapter slow = new FakeAdapter("slow") {
        @Override
        public List<GrantOption> offer(RunContext run, List<Refusal> refusals) {
            tryTheLock();
            return super.offer(run, refusals);
        }
    };
    private final AgentBridge bridge =
            bench.open(builder -> builder.adapter(slow).store(files -> {
                store.set(files);
                return files;
            }));

    @Test
    void anAgentGetsItsAnswerOutsideIt() throws Exception {
        slow.onAnswer = this::tryTheLock;
        TaskHandle handle = bridge.tasks()
                .submit(bench.steps("hold make", "answer Done.")
                        .agent("slow")
                        .waitForApproval(Duration.ofMinutes(10))
                        .build());
        String request = Bench.await(
                        bridge,
                        handle.id(),
                        task -> task.approval().flatMap(Approval::request).isPresent())
                .approval()
                .flatMap(Approval::request)
                .orElseThrow()
                .id();

        bridge.approvals().allow(handle.id(), request);

        assertThat(handle.await().status()).isEqualTo(TaskStatus.COMPLETED);
        assertThat(lockWasFree).containsExactly(true);
    }

    @Test
    void aCanceledTaskInTheQueueGetsItsOfferOutsideIt() throws Exception {
        TaskHandle handle = bridge.tasks()
                .submit(bench.steps("refused make", "fail QUOTA")
                        .agent("slow")
                        .waitForQuota(Duration.ofHours(1))
                        .build());
        Bench.await(bridge, handle.id(), task -> task.quotaResetAt().isPresent());

        assertThat(bridge.tasks().cancel(handle.id()).status()).isEqualTo(TaskStatus.CANCELED);
        assertThat(lockWasFree).containsOnly(true);
    }

    @Test
    void anEmbeddersHandlerIsCalledOnceItIsReleased() {
        Postponed.during(
                store.get()::exclusively,
                () -> Postponed.during(store.get()::exclusively, () -> {
                    new ProblemReporter(bench.problems::add).guard("a listener", this::tryTheLock);
                    return true;
                }));

        assertThat(lockWasFree).containsExactly(true);
    }

    private void tryTheLock() {
        lockWasFree.add(CompletableFuture.supplyAsync(() -> store.get().exclusively(() -> true))
                .completeOnTimeout(false, Bench.PATIENCE.toSeconds() / 2, TimeUnit.SECONDS)
                .join());
    }
}
