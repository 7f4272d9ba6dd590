package dev.agentbridge.internal.prompt;

import static java.util.stream.Collectors.joining;

import dev.agentbridge.internal.record.RepairRound;
import dev.agentbridge.internal.record.TaskRecord;
import dev.agentbridge.model.Grant;
import dev.agentbridge.model.SafeText;
import dev.agentbridge.model.TaskRequest;
import java.nio.file.Path;
import java.util.List;

/** What an agent is told: the request, what went before it, and what this run may do. Nothing in it comes from this run's agent unquoted. */
public final class Prompt {
    private static final int MOST_PERMISSIONS_LISTED = 60;

    private final TaskRecord task;
    private final TaskRequest request;
    private final StringBuilder text = new StringBuilder();

    /**
     * What a run may do without asking, apart from what the agent's own settings allow.
     *
     * @param allowed its grants, and the patterns of the rules that allow
     */
    public record Permissions(List<Grant> allowed, List<Grant> denied) {}

    private Prompt(TaskRecord task) {
        this.task = task;
        this.request = task.request();
    }

    /** The last argument says whether the agent gets the answer's schema by other means. */
    public static String of(TaskRecord task, Path directory, Permissions permissions, boolean hasSchemaAlready) {
        Prompt prompt = new Prompt(task);
        prompt.addRequest();
        prompt.section("Earlier work", task.origin().briefing());
        prompt.addConflicts();
        prompt.addWayOfWorking();
        prompt.addPermissions(permissions);
        if (!hasSchemaAlready) {
            prompt.addSchema();
        }
        if (task.work().resumesWork()) {
            prompt.section(
                    "Work so far",
                    "An earlier run of this task was cut short. Whatever it had done is in your working directory: look at that first, and finish it.\n");
        }
        task.work().repair().ifPresentOrElse(prompt::addRepair, () -> prompt.addResumption(directory));
        return prompt.text.toString();
    }

    private void addRequest() {
        // The heading also keeps a task that starts with a slash from being read as a command of the CLI.
        section("Task", request.text() + "\n");
        section("Acceptance criteria", bullets(request.criteria()));
        section("Context", request.context() + "\n");
        section(
                "Paths you own",
                "Change nothing outside these, which are relative to the working directory."
                        + (request.owns().stream().anyMatch(owned -> owned.startsWith("!"))
                                ? " One that starts with ! is excluded.\n\n"
                                : "\n\n")
                        + bullets(request.owns()));
    }

    private void addConflicts() {
        List<String> conflicts = task.changes().conflicts();
        if (!conflicts.isEmpty()) {
            section(
                    "Conflicts",
                    (request.after().isEmpty()
                                    ? "The earlier changes were merged onto a newer commit, and these files conflict with it."
                                    : "The earlier tasks' changes were merged, and they conflict in these files, which you may edit whatever paths you own.")
                            + " Their paths start at the"
                            + " repository's root, and are quoted material.\n\n" + Quotation.ofPaths(conflicts)
                            + "\nIn a text file each conflict stands between the markers <<<<<<<, ======= and >>>>>>>, with "
                            + (request.after().isEmpty()
                                    ? "the newer commit's side first"
                                    : "one task's side in each half")
                            + ". Edit the file so that it does what both sides meant, and remove the markers: a result that holds any"
                            + " is rejected. Git has no merge in progress, so there is nothing to stage.\n");
        } else if (request.onto().isPresent()) {
            section(
                    "Conflicts",
                    "The earlier changes were merged onto a newer commit, and no conflict is left. Check that the two work together.\n");
        }
    }

    private void addWayOfWorking() {
        String autonomy = switch (request.autonomy()) {
            case SUGGEST -> "suggest. Describe the changes you would make, and make none.";
            case AUTO -> "auto. Make the changes that the task needs, and no others.";
            case FULL -> "full. Settle open questions yourself, make the changes, and check that they work.";
        };
        String verify = task.trustedVerify()
                .flatMap(trusted -> task.maskedRequest().verify())
                .map(command ->
                        "\nWhen you have finished, this command is run for you, and your work is accepted only if it passes:\n\n"
                                + command.indent(4)
                                + "\nDo not weaken, skip or special-case the tests or any other part of this check. If you change it, the owner's version is run too."
                                + (request.isProving()
                                        ? " Add a test that fails without your change, unless one does already.\n"
                                        : "\n"))
                .orElse("");
        section(
                "How to work",
                "Autonomy: " + autonomy
                        + "\n\nDo not commit, stash, push or switch branches. Leave your changes in the files, and remove any scratch"
                        + " files that you made.\n" + verify
                        + "\nIf the task cannot be done honestly, you may stop. Then begin your last message with BLOCKED: and give the reason.\n");
    }

    private void addPermissions(Permissions permissions) {
        String usual = task.isSandboxed()
                ? "You are in a sandbox. You may run commands and edit the files in your working directory without asking. Most other files, and most hosts, are out of reach.\n"
                : "Your own settings decide what you may do without asking.\n";
        section(
                "What this run may do",
                usual
                        + patterns(
                                "The owner also allows these. Use a command exactly as it is written, where * stands for any arguments:",
                                permissions.allowed())
                        + patterns("The owner forbids these:", permissions.denied())
                        + "\nAnything beyond that costs the owner a decision, so ask only for what the task needs. If a command, edit or connection is"
                        + " refused, stop and report exactly what was refused and why you need it. Do not try another route: the owner can grant it.\n");
    }

    private void addSchema() {
        request.schema()
                .ifPresent(schema -> section(
                        "Your answer",
                        "A program reads your last message. Make it one JSON value that fits this JSON Schema, with nothing around it.\n\n"
                                + schema + "\n"));
    }

    private void addRepair(RepairRound round) {
        section(
                "Repair " + round.number() + " of " + request.repair().orElse(0),
                "You have worked on this task already, and your changes are in the working directory. The result was not accepted. "
                        + Quotation.NOTICE + "\n\n" + round.findings()
                        + "\nCorrect that, and weaken no test or check to do so. Then answer for the whole task again, since your new answer replaces the old one.\n");
    }

    /** A resumed conversation still holds the old directory, and perhaps a refusal, so the prompt says what has changed. */
    private void addResumption(Path directory) {
        String place = "Your earlier changes are in " + directory + ", which is your working directory now.";
        task.rerun()
                .conversation()
                .ifPresent(resumed -> section(
                        "Continuing",
                        task.rerun().retryOf().isPresent()
                                ? "The owner has answered your refusals. " + place
                                        + " Try what was refused again there, and finish the task.\n"
                                : place + " What was granted to you before has ended.\n"));
    }

    private void section(String heading, String body) {
        if (!body.isBlank()) {
            text.append(text.isEmpty() ? "# " : "\n# ")
                    .append(heading)
                    .append("\n\n")
                    .append(body);
        }
    }

    /** A grant repeats what an agent asked for, so it is treated as an agent's text. */
    private static String patterns(String introduction, List<Grant> patterns) {
        List<String> lines = patterns.stream()
                .distinct()
                .limit(MOST_PERMISSIONS_LISTED)
                .map(pattern -> Quotation.withoutMentions(SafeText.line(pattern.toString())))
                .toList();
        return lines.isEmpty() ? "" : "\n" + introduction + "\n\n" + bullets(lines);
    }

    private static String bullets(List<String> items) {
        return items.stream().map(item -> "- " + item + "\n").collect(joining());
    }
}
