package dev.agentbridge.internal.prompt;

import static java.util.stream.Collectors.joining;

import dev.agentbridge.internal.json.Json;
import dev.agentbridge.internal.record.ChangeRecord;
import dev.agentbridge.internal.record.TaskRecord;
import dev.agentbridge.internal.record.VerificationRecord;
import dev.agentbridge.model.Change;
import dev.agentbridge.model.Failure;
import dev.agentbridge.model.Task;
import dev.agentbridge.model.TaskStatus;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** What a follow-up is told about the tasks before it. It is fixed at submission, so a re-run is told the same. */
public final class Briefing {
    private static final int LATEST_TASKS = 4;
    private static final int LONGEST_TEXT = 3000;
    private static final int MOST_JOINED_TASKS = 8;
    private static final String INTRODUCTION =
            "This task follows earlier ones, whose changes are in your working directory already. " + Quotation.NOTICE
                    + "\n";

    private Briefing() {}

    /** The chain is given nearest first. Of a long one, the first task and the latest few are told. */
    public static String of(List<TaskRecord> chain) {
        StringBuilder text = new StringBuilder(INTRODUCTION);
        for (int number = 1; number <= chain.size(); number++) {
            if (number == 1 || number > chain.size() - LATEST_TASKS) {
                text.append(describe(
                        chain.get(chain.size() - number).view(),
                        "Earlier task " + number + " of " + chain.size(),
                        LONGEST_TEXT));
            }
        }
        ChangeRecord changes = chain.get(0).changes();
        text.append(changedFiles(changes.files()))
                .append(paths("The changed files that the last task did not own", changes.outOfScope()));
        changes.lastVerification()
                .filter(result -> !result.isDue())
                .ifPresent(result -> text.append(part(
                        "The last verify command, which "
                                + (result.passed() ? "passed" : VerificationRecord.ending(result)),
                        Quotation.ofVerification(result))));
        return text.toString();
    }

    /** What a task is told about those that it comes after, and about the nearest of theirs. */
    public static String after(List<TaskRecord> direct, Function<String, Optional<TaskRecord>> stored) {
        List<TaskRecord> told = new ArrayList<>(direct);
        Set<String> seen = direct.stream().map(TaskRecord::id).collect(Collectors.toCollection(HashSet::new));
        for (int next = 0; next < told.size(); next++) {
            told.get(next).request().after().stream()
                    .filter(seen::add)
                    .limit(Math.max(0, MOST_JOINED_TASKS - told.size()))
                    .forEach(id -> stored.apply(id).ifPresent(told::add));
        }
        // However many there are, together they take no more room than a few would.
        int longest = Math.min(LONGEST_TEXT, MOST_JOINED_TASKS * LONGEST_TEXT / told.size());
        return INTRODUCTION
                + told.stream()
                        .map(task -> describe(task.view(), "An earlier task", longest))
                        .collect(joining())
                + changedFiles(direct.stream()
                        .flatMap(task -> task.changes().files().stream())
                        .distinct()
                        .toList());
    }

    private static String changedFiles(List<Change> changes) {
        return paths(
                "The files changed so far, from the repository's root",
                changes.stream()
                        .map(change -> change.path() + " (" + Json.name(change.kind()) + ")")
                        .toList());
    }

    private static String describe(Task task, String heading, int longest) {
        String asked = Stream.of(
                        List.of(task.request().text()),
                        task.request().criteria(),
                        List.of(task.request().context()))
                .flatMap(List::stream)
                .collect(joining("\n"));
        return part(heading, Quotation.of(asked, longest))
                + part("Its answer", Quotation.of(task.response().orElse(""), longest))
                + (task.status() == TaskStatus.COMPLETED
                        ? ""
                        : part(
                                "It did not complete",
                                Quotation.of(
                                        task.failure().map(Failure::message).orElse(Json.name(task.status())),
                                        LONGEST_TEXT)));
    }

    private static String paths(String heading, List<String> paths) {
        return part(heading, Quotation.ofPaths(paths));
    }

    private static String part(String heading, String quoted) {
        return quoted.isEmpty() ? "" : "\n" + heading + ":\n\n" + quoted;
    }
}
