package dev.agentbridge.internal.record;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.agentbridge.internal.json.Json;
import dev.agentbridge.model.Failure;
import dev.agentbridge.model.TaskStatus;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TransitionsTest {
    private static final Instant NOW = Instant.parse("2026-01-02T03:04:05Z");
    private static final Map<String, Consumer<Lifecycle>> TRANSITIONS = Map.of(
            "enqueue", life -> life.enqueue(0, "lease"),
            "start", life -> life.start(NOW),
            "ask", lifecycle -> lifecycle.requestCancel("not needed"),
            "complete", life -> life.end(Outcome.COMPLETED, NOW),
            "cancel", life -> life.end(Outcome.CANCELED, NOW),
            "timeout", life -> life.end(Outcome.TIMED_OUT, NOW),
            "fail", life -> life.end(Outcome.failed(Failure.Cause.SETUP, "no worktree"), NOW),
            "interrupt", life -> life.end(Outcome.failed(Failure.Cause.INTERRUPTED, "killed"), NOW),
            "take-over", life -> life.takeOver("other"),
            "late-freeze", Lifecycle::completeAfterLateFreeze);

    @ParameterizedTest
    @CsvSource({
        "enqueue,                        QUEUED,    start cancel interrupt take-over",
        "enqueue start,                  RUNNING,   ask complete cancel timeout fail interrupt take-over",
        "enqueue cancel,                 CANCELED,  ''",
        "enqueue start complete,         COMPLETED, ''",
        "enqueue start timeout,          TIMEOUT,   ''",
        "enqueue start interrupt,        FAILED,    ''",
        "enqueue start fail,             FAILED,    late-freeze",
        "enqueue start fail late-freeze, COMPLETED, ''"
    })
    void aStateAllowsOnlyItsOwnTransitions(String history, TaskStatus status, String legal) {
        TRANSITIONS.forEach((name, transition) -> {
            TaskRecord task = task();
            Stream.of(history.split(" ")).forEach(step -> TRANSITIONS.get(step).accept(task.lifecycle()));
            assertThat(task.status()).isEqualTo(status);
            String before = stored(task);
            if (List.of(legal.split(" ")).contains(name)) {
                transition.accept(task.lifecycle());
                assertThat(stored(task)).as(name).isNotEqualTo(before);
            } else {
                assertThatThrownBy(() -> transition.accept(task.lifecycle()), name)
                        .isInstanceOf(IllegalStateException.class);
                assertThat(stored(task)).as(name).isEqualTo(before);
            }
        });
    }

    @Test
    void anOutcomeIsAnEndAndHasAFailureExactlyWhenItFailed() {
        Optional<Failure> failure = Optional.of(new Failure(Failure.Cause.QUOTA, "spent"));
        assertThatThrownBy(() -> new Outcome(TaskStatus.RUNNING, Optional.empty(), false))
                .isInstanceOf(IllegalArgumentException.class);
        assertThatThrownBy(() -> new Outcome(TaskStatus.FAILED, Optional.empty(), false))
                .isInstanceOf(IllegalArgumentException.class);
        assertThatThrownBy(() -> new Outcome(TaskStatus.COMPLETED, failure, false))
                .isInstanceOf(IllegalArgumentException.class);
    }

    @Test
    void refusalsAreDecidedOnce() {
        ApprovalRecord approval = task().approval();
        assertThatThrownBy(approval::dismiss).isInstanceOf(IllegalStateException.class);
        approval.offer(List.of());
        approval.approve("rerun");

        assertThatThrownBy(approval::dismiss).isInstanceOf(IllegalStateException.class);
        assertThatThrownBy(() -> approval.approve("another")).isInstanceOf(IllegalStateException.class);
        assertThatThrownBy(() -> approval.offer(List.of())).isInstanceOf(IllegalStateException.class);
        assertThat(approval.rerunId()).contains("rerun");
    }

    @Test
    void changesAreAppliedOrDiscardedOnce() {
        ChangeRecord changes = task().changes();
        changes.markApplied(NOW, Optional.of("fix"));

        assertThatThrownBy(() -> changes.markDiscarded(NOW)).isInstanceOf(IllegalStateException.class);
        assertThatThrownBy(() -> changes.beginApply(Optional.empty(), List.of()))
                .isInstanceOf(IllegalStateException.class);
        assertThat(changes.branch()).contains("fix");
    }

    private static TaskRecord task() {
        return Tasks.inPlace("0123456789ab", Path.of("work").toAbsolutePath());
    }

    private static String stored(TaskRecord task) {
        return Json.write(RecordCodec.write(task));
    }
}
