package dev.agentbridge.cli;

import static java.util.stream.Collectors.joining;

import dev.agentbridge.model.Change;
import dev.agentbridge.model.FileDiff;
import dev.agentbridge.model.SafeText;
import dev.agentbridge.model.Task;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A task for a job page or a pull request. Untrusted text appears only inside code spans and blocks. */
final class Markdown {
    private static final int MOST_CHANGES_LISTED = 100;
    private static final int LONGEST_RESPONSE = 30_000;

    private Markdown() {}

    /** The diff is empty if it cannot be read, and the changes are then listed without their line counts. */
    static String of(Task task, List<FileDiff> diff) {
        List<String> parts = new ArrayList<>(List.of(
                "### Task " + Commands.shortId(task.id()) + ": " + TaskText.state(task),
                "Title: " + SafeText.markdownSpan(task.title()),
                "Agent: " + SafeText.markdownSpan(task.agent()) + ", tokens: " + task.usage()));
        VerdictText.sentence(task).ifPresent(verdict -> parts.add(0, "**" + verdict + "**"));
        list(
                parts,
                "Concerns",
                task.concerns().stream().map(VerdictText::concern).toList());
        list(parts, "Evidence", VerdictText.evidence(task));
        task.failure()
                .ifPresent(failure -> parts.add("Failure:"
                        + (failure.message().contains("\n")
                                ? "\n\n" + SafeText.markdownBlock(failure.message())
                                : " " + SafeText.markdownSpan(failure.message()))));
        task.response()
                .ifPresent(response -> parts.add("#### Response\n\n"
                        + SafeText.markdownBlock(
                                response.length() > LONGEST_RESPONSE
                                        ? response.substring(0, LONGEST_RESPONSE) + " [cut]"
                                        : response)));
        list(
                parts,
                "Refusals"
                        + task.approval()
                                .map(approval -> " (" + FrontEnds.name(approval.state()) + ")")
                                .orElse(""),
                TaskText.refusalsOf(task));
        if (task.needsDecision()) {
            list(
                    parts,
                    "Options",
                    task.approval().stream()
                            .flatMap(approval -> approval.options().stream())
                            .map(option -> TaskText.grant(option) + (option.isWide() ? " (wide)" : "") + " opens "
                                    + option.exposes())
                            .toList());
        }
        changes(parts, task, diff);
        list(parts, "Conflict markers are left", task.conflicts());
        list(parts, "Outside the owned paths", task.outOfScope());
        task.verification()
                .ifPresent(result -> parts.add("#### Verify "
                        + (result.passed() ? "passed" : result.isDue() ? "not run yet" : "failed") + "\n\n"
                        + SafeText.markdownBlock(
                                "$ " + result.command() + "\n" + (result.passed() ? "" : result.output()))));
        list(parts, "Warnings", task.warnings());
        return String.join("\n\n", parts);
    }

    private static void changes(List<String> parts, Task task, List<FileDiff> diff) {
        Map<Change, FileDiff> byChange =
                diff.stream().collect(Collectors.toMap(FileDiff::change, file -> file, (first, second) -> first));
        List<String> items = task.changes().stream()
                .limit(MOST_CHANGES_LISTED)
                .map(change -> FrontEnds.name(change.kind()) + " " + change.path()
                        + Optional.ofNullable(byChange.get(change))
                                .map(file -> " ("
                                        + Stream.concat(Stream.of(lineCounts(List.of(file))), file.notes().stream())
                                                .collect(joining(", "))
                                        + ")")
                                .orElse(""))
                .toList();
        list(parts, "Changes (" + task.changes().size() + ")" + (diff.isEmpty() ? "" : ": " + lineCounts(diff)), items);
    }

    private static String lineCounts(List<FileDiff> files) {
        return "+" + files.stream().mapToLong(FileDiff::added).sum() + " -"
                + files.stream().mapToLong(FileDiff::removed).sum();
    }

    private static void list(List<String> parts, String heading, List<String> items) {
        if (!items.isEmpty()) {
            parts.add("#### " + heading + "\n\n"
                    + items.stream()
                            .map(item -> "- " + SafeText.markdownSpan(item))
                            .collect(joining("\n")));
        }
    }
}
