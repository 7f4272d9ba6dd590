package dev.agentbridge.internal.history;

import static java.util.Comparator.comparing;

import dev.agentbridge.internal.record.TaskRecords;
import dev.agentbridge.internal.store.StateDirectory;
import dev.agentbridge.model.Attempt;
import dev.agentbridge.model.DailyUsage;
import dev.agentbridge.model.Usage;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneId;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** What every attempt consumed, in a log of its own so that it outlives the tasks. */
public record UsageLog(TaskRecords records, StateDirectory state, Clock clock, Supplier<ZoneId> zone) {

    private record Total(LocalDate day, String agent, int runs, Duration time, Usage usage) implements DailyUsage {
        Total plus(Total other) {
            return new Total(day, agent, runs + other.runs, time.plus(other.time), usage.plus(other.usage));
        }
    }

    /** Logs an attempt. If a crash makes that happen twice, the later line counts. */
    public void add(String taskId, int number, Attempt attempt) {
        records.append(
                UsageLine.LOG,
                new UsageLine(clock.instant(), taskId, number, attempt.agent(), attempt.duration(), attempt.usage())
                        .toJson());
    }

    /** Totals by day and agent, newest day first. */
    public List<DailyUsage> totals() {
        ZoneId local = zone.get();
        Map<List<?>, Total> totals = new HashMap<>();
        Consumer<UsageLine> count = line -> {
            Total one = new Total(LocalDate.ofInstant(line.at(), local), line.agent(), 1, line.time(), line.usage());
            totals.merge(List.of(one.day(), one.agent()), one, Total::plus);
        };
        UsageLine.LastOfEachAttempt attempts = new UsageLine.LastOfEachAttempt(count);
        records.forEachLine(UsageLine.LOG, UsageLine::read, attempts);
        attempts.heldBack().forEach(count);
        return List.copyOf(totals.values().stream()
                .sorted(comparing(Total::day).reversed().thenComparing(Total::agent))
                .toList());
    }

    public long tokensToday() {
        ZoneId local = zone.get();
        Instant now = clock.instant();
        LocalDate today = LocalDate.ofInstant(now, local);
        return records.files()
                .map(store -> RecentUsage.read(
                                records, store.log(UsageLine.LOG), state.cache().resolve("recent-usage.json"), now)
                        .between(
                                today.atStartOfDay(local).toInstant(),
                                today.plusDays(1).atStartOfDay(local).toInstant()))
                .orElseGet(() -> totals().stream()
                        .filter(total -> total.day().equals(today))
                        .map(DailyUsage::usage)
                        .reduce(Usage.NONE, Usage::plus))
                .totalTokens();
    }
}
