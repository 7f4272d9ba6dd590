package dev.agentbridge.cli;

import dev.agentbridge.model.Durations;
import dev.agentbridge.model.PruneReport;
import dev.agentbridge.model.SafeText;
import dev.agentbridge.model.Task;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Supplier;

/** Removes old tasks. */
final class PruneCommand extends BridgeCommand {

    private static final int LARGEST_LISTED = 10;

    private final Supplier<Optional<Duration>> olderThan =
            syntax.option("--older-than", "TIME", Duration.class, "How long ago a task must have ended. Default: 30d.");

    PruneCommand() {
        super(
                "Remove old tasks that have no pending approval and no unapplied work.",
                "agent-bridge prune --older-than 7d");
    }

    @Override
    ExitCode execute() {
        Duration age = olderThan.get().orElse(Duration.ofDays(30));
        PruneReport report = bridge().tasks().prune(age);
        return print(
                () -> new JsonObject()
                        .texts(
                                "removed",
                                report.removed().stream().map(Task::id).toList())
                        .document(
                                "kept",
                                JsonObject.array(report.kept().stream()
                                        .map(kept -> new JsonObject()
                                                .text("id", kept.task().id())
                                                .name("reason", kept.reason())
                                                .number("bytes", kept.bytes()))))
                        .number("kept_bytes", bytesOf(report.kept()))
                        .number("more_recent", report.moreRecent()),
                () -> describe(report, age));
    }

    private static String describe(PruneReport report, Duration age) {
        List<String> lines = new ArrayList<>(List.of("Removed " + count(report.removed()) + "."));
        for (PruneReport.Reason reason : PruneReport.Reason.values()) {
            List<PruneReport.Kept> group = report.kept().stream()
                    .filter(kept -> kept.reason() == reason)
                    .sorted(Comparator.comparingLong(PruneReport.Kept::bytes).reversed())
                    .toList();
            if (!group.isEmpty()) {
                lines.add("Kept " + count(group) + " (" + size(bytesOf(group)) + "): " + why(reason, age) + ".");
                group.stream()
                        .limit(reason == PruneReport.Reason.RECENT ? 0 : LARGEST_LISTED)
                        .forEach(kept ->
                                lines.add("  " + Commands.shortId(kept.task().id()) + "  " + size(kept.bytes()) + "  "
                                        + SafeText.line(kept.task().title())));
            }
        }
        if (report.moreRecent() > 0) {
            lines.add("Kept " + report.moreRecent()
                    + " more recent tasks, which have no worktree and were not measured.");
        }
        return String.join("\n", lines);
    }

    private static String why(PruneReport.Reason reason, Duration age) {
        return switch (reason) {
            case ACTIVE -> "still queued or running";
            case NEEDS_DECISION -> "waiting for you to approve or dismiss";
            case UNAPPLIED_WORK -> "with work for you to apply or discard";
            case RECENT -> "ended less than " + Durations.format(age) + " ago";
            case NEEDED -> "needed by another task";
            case BLOCKED -> "could not be removed, as the warnings say";
        };
    }

    private static long bytesOf(List<PruneReport.Kept> kept) {
        return kept.stream().mapToLong(PruneReport.Kept::bytes).sum();
    }

    private static String count(List<?> tasks) {
        return tasks.size() + (tasks.size() == 1 ? " task" : " tasks");
    }

    private static String size(long bytes) {
        return bytes < 1 << 20
                ? ((bytes + 1023) >> 10) + " KiB"
                : String.format(Locale.ROOT, "%.1f MiB", bytes / (double) (1 << 20));
    }
}
