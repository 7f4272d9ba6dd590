package dev.agentbridge;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.agentbridge.model.BridgeException;
import dev.agentbridge.model.DailyUsage;
import dev.agentbridge.model.Failure;
import dev.agentbridge.model.Task;
import dev.agentbridge.model.TaskRequest;
import dev.agentbridge.model.TaskStatus;
import dev.agentbridge.model.Usage;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneOffset;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class BudgetsTest {
    private static final LocalDate MONDAY = LocalDate.of(2026, 1, 5);

    @AutoClose
    private final Bench bench = new Bench();

    @Test
    void aTaskIsStoppedAsSoonAsItReportsMoreThanItsBudget() throws Exception {
        bench.configure("{'budget': {'tokens_per_task': 100}}");
        TaskManager tasks = on(MONDAY).tasks();
        assertThat(tasks.run(bench.request("usage 100", "answer Done.")).status())
                .isEqualTo(TaskStatus.COMPLETED);

        Task task = tasks.run(bench.request("say Halfway.", "usage 101", "await never"));

        assertThat(task.failure().map(Failure::cause)).contains(Failure.Cause.BUDGET);
        assertThat(task.response()).contains("Halfway.");
        assertThat(bench.processes()).isEmpty();
    }

    @Test
    void aSpentDayRefusesNewTasksEvenAfterPruneUntilTheNext() throws Exception {
        bench.configure("{'budget': {'tokens_per_day': 100}}");
        TaskManager tasks = on(MONDAY).tasks();
        TaskRequest request = bench.request("usage 60", "answer Done.");
        tasks.run(request);
        tasks.run(request);
        assertThat(tasks.prune(Duration.ZERO).removed()).hasSize(2);

        assertThat(Bench.refusal(BridgeException.Code.BUDGET, () -> tasks.submit(request)))
                .contains("budget.tokens_per_day");
        assertThat(on(MONDAY.plusDays(1)).tasks().run(request).status()).isEqualTo(TaskStatus.COMPLETED);
    }

    @Test
    void usageIsTotalledByDayAndAgentFailuresIncluded() throws Exception {
        on(MONDAY).tasks().run(bench.request("usage 1", "answer Done."));
        on(MONDAY).tasks().run(bench.request("usage 2", "fail AGENT_ERROR"));
        on(MONDAY)
                .tasks()
                .run(bench.steps("usage 4", "answer Done.").agent("beta").build());
        on(MONDAY.plusDays(1)).tasks().run(bench.request("usage 8", "answer Done."));

        assertThat(bench.open().usage())
                .extracting(DailyUsage::day, DailyUsage::agent, DailyUsage::runs, DailyUsage::usage)
                .containsExactly(
                        tuple(MONDAY.plusDays(1), "alpha", 1, Usage.of(8, 0)),
                        tuple(MONDAY, "alpha", 2, Usage.of(3, 0)),
                        tuple(MONDAY, "beta", 1, Usage.of(4, 0)));
    }

    @Test
    void theClocksZoneSaysWhichDayItIs() throws Exception {
        Instant lateOnMonday = MONDAY.atTime(23, 30).toInstant(ZoneOffset.UTC);
        AgentBridge inTheEast = bench.open(builder -> builder.clock(Clock.fixed(lateOnMonday, ZoneOffset.ofHours(2))));
        inTheEast.tasks().run(bench.request("usage 1", "answer Done."));

        assertThat(inTheEast.usage()).extracting(DailyUsage::day).containsExactly(MONDAY.plusDays(1));
        assertThat(on(MONDAY).usage()).extracting(DailyUsage::day).containsExactly(MONDAY);
    }

    private AgentBridge on(LocalDate day) {
        return bench.open(builder ->
                builder.clock(Clock.fixed(day.atStartOfDay(ZoneOffset.UTC).toInstant(), ZoneOffset.UTC)));
    }
}
