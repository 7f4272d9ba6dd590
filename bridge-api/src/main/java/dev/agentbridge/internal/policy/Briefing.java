package dev.agentbridge.internal.policy;

import static java.util.stream.Collectors.joining;

import dev.agentbridge.internal.json.Json;
import dev.agentbridge.internal.task.ChangeRecord;
import dev.agentbridge.internal.task.Quotation;
import dev.agentbridge.internal.task.TaskRecord;
import dev.agentbridge.internal.workspace.OwnerCommands;
import dev.agentbridge.model.Failure;
import dev.agentbridge.model.Task;
import dev.agentbridge.model.TaskStatus;
import java.util.List;
import java.util.stream.Stream;

/** What a follow-up is told about the tasks before it. It is fixed at submission, so a re-run is told the same. */
final class Briefing {
    private static final int LATEST_TASKS = 4;
    private static final int LONGEST_TEXT = 3000;

    private Briefing() {}

    /** The chain is given nearest first. Of a long one, the first task and the latest few are told. */
    static String of(List<TaskRecord> chain) {
        StringBuilder text = new StringBuilder(
                "This task follows earlier ones, whose changes are in your working directory already. "
                        + Quotation.NOTICE + "\n");
        for (int number = 1; number <= chain.size(); number++) {
            if (number == 1 || number > chain.size() - LATEST_TASKS) {
                text.append(describe(
                        chain.get(chain.size() - number).view(), "Earlier task " + number + " of " + chain.size()));
            }
        }
        ChangeRecord changes = chain.get(0).changes();
        text.append(paths(
                        "The files changed so far, from the repository's root",
                        changes.files().stream()
                                .map(change -> change.path() + " (" + Json.name(change.kind()) + ")")
                                .toList()))
                .append(paths("The changed files that the last task did not own", changes.outOfScope()));
        changes.lastVerification()
                .filter(result -> !result.isDue())
                .ifPresent(result -> text.append(part(
                        "The last verify command, which " + (result.passed() ? "passed" : OwnerCommands.ending(result)),
                        Quotation.ofVerification(result))));
        return text.toString();
    }

    private static String describe(Task task, String heading) {
        String asked = Stream.of(
                        List.of(task.request().text()),
                        task.request().criteria(),
                        List.of(task.request().context()))
                .flatMap(List::stream)
                .collect(joining("\n"));
        return part(heading, Quotation.of(asked, LONGEST_TEXT))
                + part("Its answer", Quotation.of(task.response().orElse(""), LONGEST_TEXT))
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
