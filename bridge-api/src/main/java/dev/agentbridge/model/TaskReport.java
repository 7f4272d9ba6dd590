package dev.agentbridge.model;

import static java.util.stream.Collectors.joining;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A task's result in words, as the command and a pull request give it. Unless a method says otherwise, nothing here is the agent's text. Thread-safe. */
public final class TaskReport {
    private static final int SHORT_ID = 8;
    private static final int MOST_CHANGES_LISTED = 100;
    private static final int LONGEST_RESPONSE = 30_000;

    private TaskReport() {}

    /** The status, with the cause of a failure. */
    public static String state(Task task) {
        return name(task.status())
                + task.failure()
                        .map(failure -> " (" + name(failure.cause()) + ")")
                        .orElse("");
    }

    /** An option's grant, quoted for a shell. */
    public static String grant(GrantOption option) {
        return option.needsDirectory()
                ? "dir:<absolute path>"
                : SafeText.wordToPaste(option.grant().toString());
    }

    /** One line for each refusal, which is the agent's text in part. A host that both the agent and the verify command were refused is named once. */
    public static List<String> refusals(Task task) {
        return task.refusals().stream()
                .map(refusal -> SafeText.line(refusal.summary()))
                .distinct()
                .toList();
    }

    /** The verdict, and what it means for this task; empty until the task has ended. */
    public static Optional<String> verdict(Task task) {
        return task.verdict().map(verdict -> name(verdict) + ": " + meaning(verdict, task));
    }

    /** What is known beyond the verify command's exit code. */
    public static List<String> evidence(Task task) {
        Evidence evidence = task.evidence();
        return Stream.of(
                        evidence.tests()
                                .map(tests -> tests.ran() + (tests.ran() == 1 ? " test ran, " : " tests ran, ")
                                        + tests.failed() + " failed, " + tests.skipped() + " skipped"),
                        evidence.originalCheck().map(result -> switch (result) {
                            case PASSED -> "it changed check files, and passes with yours too";
                            case WEAKER -> "it changed check files, which now test less";
                            case FAILED -> "it changed check files, and fails with yours";
                        }),
                        evidence.failsWithoutChange()
                                .map(fails -> fails
                                        ? "verify fails without the change"
                                        : "verify also passes without the change, so no test covers it"))
                .flatMap(Optional::stream)
                .toList();
    }

    /** A concern, whose message is the agent's text in part. */
    public static String concern(Concern concern) {
        return name(concern.kind()) + (concern.isAccepted() ? " (accepted): " : ": ") + concern.message();
    }

    private static String meaning(Verdict verdict, Task task) {
        return switch (verdict) {
            case PASSED ->
                task.concerns().isEmpty()
                        ? "your verify command passed"
                        : "the verify command passed, with a concern that you accepted";
            case UNVERIFIED ->
                task.request().verify().isEmpty()
                        ? "no verify command was given, so nothing has checked this work"
                        : "its verify command has not run here yet";
            case NO_CHANGES -> "the agent changed nothing";
            case NEEDS_REVIEW -> "it has a concern that only you can accept";
            case NEEDS_APPROVAL -> "it was refused something, and waits for your decision";
            case FAILED_CHECKS -> "the changes did not pass their checks";
            case GAVE_UP -> "the agent stopped, and says why";
            case NOT_FINISHED -> "the run did not get to its end";
        };
    }

    /**
     * The task in Markdown, for a job's page or a pull request. Untrusted text appears only inside code spans and blocks.
     *
     * @param diff gives the changes their line counts; it may be empty
     */
    public static String markdown(Task task, List<FileDiff> diff) {
        List<String> parts = new ArrayList<>(List.of(
                "### Task " + task.id().substring(0, SHORT_ID) + ": " + state(task),
                "Title: " + SafeText.markdownSpan(task.title())));
        verdict(task).ifPresent(verdict -> parts.add(0, "**" + verdict + "**"));
        list(
                parts,
                "Concerns",
                task.concerns().stream().map(TaskReport::concern).toList());
        list(parts, "Evidence", evidence(task));
        task.verification()
                .ifPresent(result -> parts.add("#### Verify "
                        + (result.passed() ? "passed" : result.isDue() ? "not run yet" : "failed") + "\n\n"
                        + SafeText.markdownBlock(
                                "$ " + result.command() + "\n" + (result.passed() ? "" : result.output()))));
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
        parts.add("Agent: " + SafeText.markdownSpan(task.agent()) + ", tokens: " + task.usage());
        list(
                parts,
                "Refusals"
                        + task.approval()
                                .map(approval -> " (" + name(approval.state()) + ")")
                                .orElse(""),
                refusals(task));
        if (task.needsDecision()) {
            list(
                    parts,
                    "Options",
                    task.approval().stream()
                            .flatMap(approval -> approval.options().stream())
                            .map(option ->
                                    grant(option) + (option.isWide() ? " (wide)" : "") + " opens " + option.exposes())
                            .toList());
        }
        changes(parts, task, diff);
        list(parts, "Conflict markers are left", task.conflicts());
        list(parts, "Outside the owned paths", task.outOfScope());
        list(parts, "Warnings", task.warnings());
        return String.join("\n\n", parts);
    }

    private static void changes(List<String> parts, Task task, List<FileDiff> diff) {
        Map<Change, FileDiff> byChange =
                diff.stream().collect(Collectors.toMap(FileDiff::change, file -> file, (first, second) -> first));
        List<String> items = task.changes().stream()
                .limit(MOST_CHANGES_LISTED)
                .map(change -> name(change.kind()) + " " + change.path()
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

    private static String name(Enum<?> constant) {
        return constant.name().toLowerCase(Locale.ROOT);
    }
}
