package dev.agentbridge.internal.task;

import static java.util.Comparator.comparing;

import com.fasterxml.jackson.databind.JsonNode;
import dev.agentbridge.internal.json.Json;
import dev.agentbridge.model.Attempt;
import dev.agentbridge.model.DailyUsage;
import dev.agentbridge.model.Usage;
import java.time.Clock;
import java.time.Duration;
import java.time.LocalDate;
import java.time.ZoneId;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;

/** What every attempt consumed, in a log of its own so that it outlives the tasks. */
public final class UsageLog {
    private static final String LOG = "usage";

    private record Total(LocalDate day, String agent, int runs, Duration time, Usage usage) implements DailyUsage {
        Total plus(Total other) {
            return new Total(day, agent, runs + other.runs, time.plus(other.time), usage.plus(other.usage));
        }
    }

    private final TaskRecords records;
    private final Clock clock;
    private final Supplier<ZoneId> zone;

    public UsageLog(TaskRecords records, Clock clock, Supplier<ZoneId> zone) {
        this.zone = zone;
        this.records = records;
        this.clock = clock;
    }

    /** Logs an attempt. If a crash makes that happen twice, the later line counts. */
    public void add(String taskId, int number, Attempt attempt) {
        records.append(
                LOG,
                Json.object()
                        .put("at", clock.instant().toString())
                        .put("task_id", taskId)
                        .put("attempt", number)
                        .put("agent", attempt.agent())
                        .put("duration_ms", attempt.duration().toMillis())
                        .set("usage", ValueCodec.usage(attempt.usage())));
    }

    /** Totals by day and agent, newest day first. */
    public List<DailyUsage> totals() {
        Map<String, Total> attempts = new HashMap<>();
        records.lines(
                        LOG,
                        line -> Map.entry(
                                line.path("task_id").asText() + "/"
                                        + line.path("attempt").asInt(),
                                total(line)))
                .forEach(line -> attempts.put(line.getKey(), line.getValue()));
        Map<String, Total> totals = new HashMap<>();
        attempts.values().forEach(attempt -> totals.merge(attempt.day() + "/" + attempt.agent(), attempt, Total::plus));
        return List.copyOf(totals.values().stream()
                .sorted(comparing(Total::day).reversed().thenComparing(Total::agent))
                .toList());
    }

    public long tokensToday() {
        LocalDate today = LocalDate.ofInstant(clock.instant(), zone.get());
        return totals().stream()
                .filter(total -> total.day().equals(today))
                .map(DailyUsage::usage)
                .reduce(Usage.NONE, Usage::plus)
                .totalTokens();
    }

    private Total total(JsonNode line) {
        return new Total(
                LocalDate.ofInstant(ValueCodec.readInstant(line.path("at")), zone.get()),
                line.path("agent").asText(),
                1,
                ValueCodec.readMillis(line.path("duration_ms")),
                ValueCodec.readUsage(line.path("usage")));
    }
}
