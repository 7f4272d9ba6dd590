package dev.agentbridge;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentbridge.model.Failure;
import dev.agentbridge.model.Task;
import dev.agentbridge.model.TaskQuery;
import dev.agentbridge.model.TaskStatus;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.time.ZoneOffset;
import java.util.Set;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class QuotaWaitTest {
    @AutoClose
    private final Bench bench = new Bench();

    private volatile Duration ahead = Duration.ZERO;
    private final AgentBridge bridge = bench.open(builder ->
            builder.maxParallel(1).clock(((InstantSource) () -> Instant.now().plus(ahead)).withZone(ZoneOffset.UTC)));

    @Test
    void aTaskWaitsForTheEarliestResetWithoutASlotAndThenGoesOn() throws Exception {
        bench.configure("{'pools': {'both': ['alpha', 'beta']}}");
        TaskHandle handle = bridge.tasks()
                .submit(bench.steps("when later answer Done.", "alpha> reset PT5H", "beta> reset PT1H", "fail QUOTA")
                        .agent("both")
                        .waitForQuota(Duration.ofHours(2))
                        .build());
        Task waiting = awaitQuotaWait(handle);

        assertThat(waiting.status()).isEqualTo(TaskStatus.QUEUED);
        assertThat(Duration.between(Instant.now(), waiting.quotaResetAt().orElseThrow()))
                .isBetween(Duration.ofMinutes(50), Duration.ofHours(1));
        assertThat(bridge.tasks().list(TaskQuery.all().withStatus(Set.of(TaskStatus.QUEUED))))
                .hasSize(1);
        assertThat(bridge.tasks().run(bench.request("answer Meanwhile.")).response())
                .contains("Meanwhile.");

        bench.signal("later");
        ahead = Duration.ofMinutes(61);
        Task task = handle.await();

        assertThat(task.response()).contains("Done.");
        assertThat(task.agent()).isEqualTo("beta");
        assertThat(task.quotaResetAt()).isEmpty();
        assertThat(task.startedAt()).isEqualTo(waiting.startedAt());
        assertThat(bench.beta.launches)
                .last()
                .satisfies(launch -> assertThat(launch.prompt()).contains("# Work so far"));
    }

    @Test
    void aResetBeyondTheWaitFailsTheTaskAtOnce() throws Exception {
        Task task = bridge.tasks()
                .run(bench.steps("reset PT5H", "fail QUOTA")
                        .waitForQuota(Duration.ofHours(1))
                        .build());

        assertThat(task.failure().map(Failure::cause)).contains(Failure.Cause.QUOTA);
        assertThat(task.warnings()).singleElement().asString().contains("within the 1h");
    }

    @Test
    void theWaitsOfATaskAddUp() throws Exception {
        TaskHandle handle = bridge.tasks()
                .submit(bench.steps("reset PT1H", "fail QUOTA")
                        .waitForQuota(Duration.ofMinutes(90))
                        .build());
        awaitQuotaWait(handle);

        ahead = Duration.ofMinutes(61);

        assertThat(handle.await().attempts()).hasSize(2);
    }

    @ParameterizedTest
    @ValueSource(strings = {"the handle", "another bridge", "closing"})
    void theWaitEndsWithACancel(String by) throws Exception {
        TaskHandle handle = bridge.tasks()
                .submit(bench.steps("fail QUOTA")
                        .waitForQuota(Duration.ofHours(1))
                        .build());
        awaitQuotaWait(handle);

        switch (by) {
            case "the handle" -> handle.cancel();
            case "closing" -> bridge.close();
            default -> bench.open().tasks().cancel(handle.id());
        }

        assertThat(handle.await().status()).isEqualTo(TaskStatus.CANCELED);
        assertThat(handle.await().quotaResetAt()).isEmpty();
    }

    private Task awaitQuotaWait(TaskHandle handle) throws InterruptedException {
        return Bench.await(bridge, handle.id(), task -> task.quotaResetAt().isPresent());
    }
}
