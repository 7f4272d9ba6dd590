package dev.agentbridge.internal.history;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.agentbridge.internal.json.Json;
import dev.agentbridge.internal.os.Disk;
import dev.agentbridge.internal.record.TaskRecords;
import dev.agentbridge.internal.record.ValueCodec;
import dev.agentbridge.internal.store.Format;
import dev.agentbridge.internal.store.LogFile;
import dev.agentbridge.model.Usage;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Collectors;

/**
 * The usage of each recent quarter of an hour, which adds up to a day in any time zone. The sums are kept in a file together with
 * how far the log had been read for them, so that a daily budget costs only the lines that came since, whoever wrote them. Not
 * thread-safe.
 */
final class RecentUsage {
    private static final long QUARTER_SECONDS = 15 * 60;
    private static final Duration LONGER_THAN_ANY_DAY = Duration.ofHours(26);
    /** Fewer new lines are read again as quickly as the sums are saved. */
    private static final int LINES_WORTH_SAVING = 200;

    private final NavigableMap<Long, Usage> quarters = new TreeMap<>();
    private final long firstQuarter;

    private RecentUsage(Instant now) {
        this.firstQuarter = quarterOf(now.minus(LONGER_THAN_ANY_DAY));
    }

    static RecentUsage read(TaskRecords records, LogFile log, Path file, Instant now) {
        RecentUsage usage = new RecentUsage(now);
        Set<String> unfinished = new HashSet<>(records.unfinishedIds());
        JsonNode saved = Disk.read(file).map(Json::read).orElseGet(Json::object);
        // Under the lock, the log ends with a whole line.
        long end = records.exclusively(log::length);
        saved = usage.fits(saved, log, end) ? saved : Json.object();

        saved.path("quarters").forEach(sum -> usage.add(sum.path("quarter").asLong(), ValueCodec.readUsage(sum)));
        UsageLine.LastOfEachAttempt attempts = new UsageLine.LastOfEachAttempt(usage::add);
        saved.path("unfinished").forEach(line -> attempts.accept(UsageLine.read(line)));
        AtomicLong lines = new AtomicLong(saved.path("lines").asLong());
        log.forEachLine(
                saved.path("position").asLong(),
                end,
                records.lineReader(UsageLine.LOG, lines, UsageLine::read, attempts));

        // A task that has not ended may log an attempt again, so its lines stay out of the saved sums.
        unfinished.addAll(records.unfinishedIds());
        Map<Boolean, List<UsageLine>> byUnfinished = attempts.heldBack().stream()
                .collect(Collectors.partitioningBy(line -> unfinished.contains(line.taskId())));
        List<UsageLine> mayRecur = byUnfinished.getOrDefault(true, List.of());
        byUnfinished.getOrDefault(false, List.of()).forEach(usage::add);
        if (lines.get() - saved.path("lines").asLong() >= LINES_WORTH_SAVING) {
            usage.save(file, log, end, lines.get(), mayRecur);
        }
        mayRecur.forEach(usage::add);
        return usage;
    }

    Usage between(Instant start, Instant end) {
        return quarters.subMap(quarterOf(start), quarterOf(end)).values().stream()
                .reduce(Usage.NONE, Usage::plus);
    }

    /** Saved sums do not fit a log that was cut or replaced, nor a clock that was set back. */
    private boolean fits(JsonNode saved, LogFile log, long end) {
        long position = saved.path("position").asLong();
        return saved.path("format").asInt() == Format.CURRENT
                && saved.path("first_quarter").asLong() <= firstQuarter
                && position > 0
                && position <= end
                && log.endingAt(position).equals(saved.path("ending").asText());
    }

    private void save(Path file, LogFile log, long position, long lines, List<UsageLine> unfinished) {
        ObjectNode json = Json.object()
                .put("format", Format.CURRENT)
                .put("first_quarter", firstQuarter)
                .put("position", position)
                .put("lines", lines)
                .put("ending", log.endingAt(position));
        json.set(
                "quarters",
                Json.array(
                        List.copyOf(quarters.entrySet()),
                        sum -> ValueCodec.usage(sum.getValue()).put("quarter", sum.getKey())));
        try {
            Disk.replace(file, Json.write(json.set("unfinished", Json.array(unfinished, UsageLine::toJson))));
        } catch (IOException full) {
            // Then the same lines are read again next time.
        }
    }

    private void add(UsageLine line) {
        add(quarterOf(line.at()), line.usage());
    }

    private void add(long quarter, Usage usage) {
        if (quarter >= firstQuarter) {
            quarters.merge(quarter, usage, Usage::plus);
        }
    }

    private static long quarterOf(Instant moment) {
        return Math.floorDiv(moment.getEpochSecond(), QUARTER_SECONDS);
    }
}
