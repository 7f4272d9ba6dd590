package dev.agentbridge.cli;

import static dev.agentbridge.cli.FrontEnds.name;
import static java.util.stream.Collectors.joining;

import dev.agentbridge.model.ApplyResult;
import dev.agentbridge.model.Approval;
import dev.agentbridge.model.Durations;
import dev.agentbridge.model.GrantOption;
import dev.agentbridge.model.LoggedEvent;
import dev.agentbridge.model.Obstacle;
import dev.agentbridge.model.Refusal;
import dev.agentbridge.model.SafeText;
import dev.agentbridge.model.Task;
import dev.agentbridge.model.TaskReport;
import dev.agentbridge.model.TaskRequest;
import dev.agentbridge.model.TaskStatus;
import dev.agentbridge.model.Verdict;
import dev.agentbridge.model.Verification;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;

/** Tasks for people to read. Whatever an agent or an imported file could have written passes through {@link SafeText}. */
final class TaskText {
    private static final int MOST_PATHS_LISTED = 20;

    final Commands commands;
    private final Terminal terminal;

    TaskText(Terminal terminal, Commands commands) {
        this.terminal = terminal;
        this.commands = commands;
    }

    /** Marks every line as someone else's words, so that none can pass for the bridge's own. */
    static String quoted(String safeText) {
        return safeText.stripTrailing().lines().map(line -> "  | " + line).collect(joining("\n"));
    }

    /** A message of the library's. Lines after the first are a command's output, or came with an untrusted name, so they are quoted. */
    static String message(String text) {
        String[] parts = text.split("\n", 2);
        return SafeText.line(parts[0])
                + (parts.length == 1 || parts[1].isBlank() ? "" : "\n" + quoted(SafeText.prose(parts[1])));
    }

    static String age(Instant since) {
        return Durations.format(Duration.between(since, Instant.now()).abs());
    }

    /** The date and the time to the minute, in the owner's time zone. */
    static String time(Instant moment) {
        return LocalDateTime.ofInstant(moment, ZoneId.systemDefault())
                .truncatedTo(ChronoUnit.MINUTES)
                .toString()
                .replace('T', ' ');
    }

    /** The name of the repository that holds the task's workspace, or else of the workspace. */
    static String repository(Task task) {
        Path top = FrontEnds.repositoryTop(task);
        return Objects.requireNonNullElse(top.getFileName(), top).toString();
    }

    String details(Task task) {
        return details(task, Optional.empty());
    }

    /** The event is the latest of a task that has not ended. */
    String details(Task task, Optional<LoggedEvent> activity) {
        List<String> lines = new ArrayList<>();
        Style style = task.verdict().filter(Verdict::isClear).isPresent() ? Style.GREEN : Style.YELLOW;
        TaskReport.verdict(task).ifPresent(verdict -> lines.add(style.on(terminal, verdict)));
        lines.add(heading(task));
        lines.add(field(
                "Status",
                TaskReport.state(task)
                        + task.failure()
                                .map(failure -> ": " + message(failure.message()))
                                .orElse("")
                        + task.cancelReason()
                                .map(reason -> ": " + SafeText.line(reason))
                                .orElse("")));
        if (!task.status().isFinished()) {
            lines.add(field(
                    "Doing",
                    EventText.activity(task, activity)
                            + activity.map(latest -> " (" + age(latest.at()) + " ago)")
                                    .orElse("")));
        }
        lines.add(field("Agent", SafeText.line(task.agent()) + ", tokens: " + task.usage()));
        if (task.attempts().size() > 1) {
            task.attempts()
                    .forEach(attempt -> lines.add(field(
                            "Attempt",
                            SafeText.line(attempt.agent())
                                    + (attempt.repairRound() == 0 ? "" : ", repair " + attempt.repairRound())
                                    + attempt.failure()
                                            .map(failure -> ": " + name(failure.cause()))
                                            .orElse("")
                                    + attempt.commit()
                                            .map(commit -> ", changes kept in commit " + commit)
                                            .orElse(""))));
        }
        lines.add(field(
                "Workspace",
                SafeText.line(task.request().workspace().toString()) + (task.isImported() ? " (imported)" : "")));
        if (task.request().sandbox().orElse(false)) {
            lines.add(field("Sandbox", "on"));
        }
        task.request().key().ifPresent(key -> lines.add(field("Key", SafeText.line(key))));
        task.request().labels().forEach((name, value) -> lines.add(field("Label", SafeText.line(name + "=" + value))));
        task.worktree().ifPresent(worktree -> lines.add(field("Worktree", SafeText.line(worktree.toString()))));
        task.retryOf().ifPresent(earlier -> lines.add(field("Re-run of", Commands.shortId(earlier))));
        task.grants().forEach(grant -> lines.add(field("Granted", SafeText.line(grant.toString()))));
        listed(
                lines,
                "Changed",
                task.changes().stream()
                        .map(change -> SafeText.line(change.path()) + " (" + name(change.kind()) + ")")
                        .toList());
        listed(
                lines,
                "Not owned",
                task.outOfScope().stream()
                        .map(path -> Style.RED.on(terminal, SafeText.line(path)))
                        .toList());
        listed(
                lines,
                "Conflict",
                task.conflicts().stream()
                        .map(path -> Style.RED.on(terminal, SafeText.line(path)))
                        .toList());
        listed(
                lines,
                "Taken",
                task.appliedPaths().stream()
                        .map(path -> SafeText.line(path) + " (applied as a part)")
                        .toList());
        task.verification().ifPresent(result -> lines.add(verification(result)));
        TaskReport.evidence(task).forEach(fact -> lines.add(field("Evidence", fact)));
        task.concerns()
                .forEach(concern -> lines.add(field(
                        "Concern",
                        (concern.isAccepted() ? Style.DIM : Style.YELLOW)
                                .on(terminal, SafeText.line(TaskReport.concern(concern))))));
        task.failedAtApply()
                .ifPresent(result -> lines.add(field(
                        "Verify",
                        Style.RED.on(terminal, "failed at the last apply") + ": " + SafeText.line(result.command()))));
        task.warnings().forEach(warning -> lines.add(field("Warning", message(warning))));
        if (!task.remedies().isEmpty()) {
            lines.add(field("Try", Hints.flags(task.remedies(), task, commands)));
        }
        task.appliedAt()
                .ifPresent(at -> lines.add(field(
                        "Applied",
                        task.appliedBranch()
                                .map(branch -> "to branch " + SafeText.line(branch))
                                .orElse("to the checkout"))));
        task.discardedAt().ifPresent(at -> lines.add(field("Discarded", age(at) + " ago")));
        task.response().ifPresent(response -> lines.add("\n" + quoted(SafeText.prose(response))));
        task.approval()
                .ifPresent(approval -> lines.add("\n" + refusals(task, approval) + decisions(List.of(task), approval)));
        if (!task.status().isFinished()) {
            lines.add("\n" + field("Watch", commands.of("watch", task)));
        } else if (task.hasUnappliedWork() && !task.changes().isEmpty()) {
            lines.add("\n" + field("Review", commands.of("diff", task)));
            lines.addAll(nextSteps(task));
        }
        return String.join("\n", lines);
    }

    private List<String> nextSteps(Task task) {
        String goOn = field("Go on", commands.followUp(task) + " \"...\"");
        if (task.status() != TaskStatus.COMPLETED
                || !task.conflicts().isEmpty()
                || !task.evidence().failsWithoutChange().orElse(true)
                || task.verification()
                        .filter(result -> !result.passed() && !result.isDue())
                        .isPresent()) {
            return List.of(goOn);
        }
        Stream<String> verify = Stream.concat(
                task.untrustedVerify().filter(SafeText::canBePasted).stream()
                        .flatMap(command -> Stream.of("--verify", command)),
                task.concerns().stream()
                        .filter(concern -> !concern.isAccepted())
                        .flatMap(concern -> Stream.of("--accept", name(concern.kind()))));
        List<String> strays = task.outOfScope();
        if (strays.isEmpty()) {
            return List.of(field("Apply", commands.of("apply", task, verify.toArray(String[]::new))));
        }
        // A changed path starts at the repository's root, and an exclusion at the workspace.
        boolean canLeaveOut = strays.size() < Math.min(task.changes().size(), MOST_PATHS_LISTED)
                && strays.stream().allMatch(SafeText::canBePasted)
                && Files.exists(task.request().workspace().resolve(".git"));
        String[] exclusions = Stream.concat(
                        strays.stream()
                                .flatMap(path -> Stream.of("--exclude", path.startsWith("-") ? "./" + path : path)),
                        verify)
                .toArray(String[]::new);
        return canLeaveOut ? List.of(field("Apply", commands.of("apply", task, exclusions)), goOn) : List.of(goOn);
    }

    /** A task as the queue shows it, without the commands to paste. */
    String card(Task task, Approval approval) {
        return summary(task, approval) + "\n" + refusals(task, approval);
    }

    /** Tasks that were refused the same, with the commands that decide them all. */
    String group(List<Task> tasks) {
        Approval shared = tasks.get(0).approval().orElseThrow();
        return tasks.stream()
                        .map(task -> summary(task, task.approval().orElseThrow()) + "\n")
                        .collect(joining())
                + refusals(tasks.get(0), shared)
                + decisions(tasks, shared);
    }

    private String summary(Task task, Approval approval) {
        String where = SafeText.line(task.agent() + " in " + task.request().workspace()) + ", "
                + age(task.endedAt().orElse(task.createdAt())) + " ago, " + name(approval.state())
                + (task.appliedAt().isPresent()
                        ? ", changes applied"
                        : task.discardedAt().isPresent() ? ", changes discarded" : "");
        return heading(task) + "\n  " + where;
    }

    /** The commands that decide these tasks, which all have the approval of the first. */
    String decisions(List<Task> tasks, Approval approval) {
        if (!tasks.get(0).needsDecision()) {
            return "\n"
                    + field(
                            "Decided",
                            approval.rerunId()
                                    .map(rerun -> "approved, and re-run as " + Commands.shortId(rerun))
                                    .orElse(
                                            tasks.get(0).refusals().stream().allMatch(Refusal::isAnswered)
                                                    ? "during the run"
                                                    : "dismissed"));
        }
        String forGood = Commands.canRemember(tasks, approval)
                ? "\n" + field("", Style.DIM.on(terminal, "add --remember to allow it from now on in this repository"))
                : "";
        return commands.approve(tasks, approval)
                        .map(command -> "\n" + field("Approve", command) + forGood)
                        .orElse("") + "\n"
                + field(approval.request().isPresent() ? "Decline" : "Dismiss", commands.dismiss(tasks, approval));
    }

    /** Everything about a request that decides what a re-run does. */
    String request(TaskRequest request) {
        List<String> lines = new ArrayList<>(
                List.of("The request, which came from another machine:", quoted(SafeText.lines(request.text()))));
        request.criteria().forEach(criterion -> lines.add(field("Criterion", SafeText.line(criterion))));
        if (!request.context().isEmpty()) {
            lines.add(field("Context", "") + "\n" + quoted(SafeText.lines(request.context())));
        }
        lines.add(field("Owns", SafeText.line(String.join(", ", request.owns()))));
        request.model().ifPresent(model -> lines.add(field("Model", SafeText.line(model))));
        request.effort().ifPresent(effort -> lines.add(field("Effort", SafeText.line(effort))));
        request.schema().ifPresent(schema -> lines.add(field("Schema", SafeText.line(schema))));
        request.repair().ifPresent(rounds -> lines.add(field("Repairs", "up to " + rounds)));
        request.verify().ifPresent(command -> lines.add(field("Verify", SafeText.line(command))));
        return String.join("\n", lines);
    }

    String obstacles(Task task, ApplyResult.Refused refused) {
        List<String> lines = new ArrayList<>(List.of(Style.RED.on(terminal, "Nothing was applied.")));
        for (Obstacle obstacle : refused.obstacles()) {
            lines.add("  " + name(obstacle.kind()) + ": " + message(Hints.addTo(obstacle, task, commands)));
            obstacle.paths().forEach(path -> lines.add("    " + SafeText.line(path)));
        }
        return String.join("\n", lines);
    }

    private String heading(Task task) {
        return Style.BOLD.on(terminal, Commands.shortId(task.id()) + "  " + SafeText.line(task.title()));
    }

    private String refusals(Task task, Approval approval) {
        List<String> lines = new ArrayList<>();
        TaskReport.refusals(task).forEach(refusal -> lines.add(field("Refused", Style.YELLOW.on(terminal, refusal))));
        approval.request()
                .ifPresent(held -> lines.add(field("Asks for", Style.YELLOW.on(terminal, refusal(held.call()))) + "\n"
                        + quoted(SafeText.lines(held.detail()))));
        if (task.needsDecision()) {
            List<GrantOption> options = approval.options();
            for (int i = 0; i < options.size(); i++) {
                GrantOption option = options.get(i);
                lines.add(field(
                                "Option " + (i + 1),
                                TaskReport.grant(option) + (option.isWide() ? Style.RED.on(terminal, " (wide)") : ""))
                        + "\n" + field("", Style.DIM.on(terminal, "opens " + SafeText.line(option.exposes()))));
            }
        }
        return String.join("\n", lines);
    }

    static String refusal(Refusal refusal) {
        return SafeText.line(refusal.summary());
    }

    private String verification(Verification result) {
        if (result.isDue()) {
            return field("Verify", "not run yet; apply runs it: " + SafeText.line(result.command()));
        }
        String verdict = field(
                "Verify",
                (result.passed() ? Style.GREEN.on(terminal, "passed") : Style.RED.on(terminal, "failed")) + ": "
                        + SafeText.line(result.command()));
        return result.passed() || result.output().isBlank()
                ? verdict
                : verdict + "\n" + quoted(SafeText.prose(result.excerpt()));
    }

    private static void listed(List<String> lines, String label, List<String> items) {
        items.stream().limit(MOST_PATHS_LISTED).forEach(item -> lines.add(field(label, item)));
        if (items.size() > MOST_PATHS_LISTED) {
            lines.add(field(label, "and " + (items.size() - MOST_PATHS_LISTED) + " more"));
        }
    }

    static String field(String label, String value) {
        return "  " + label + " ".repeat(Math.max(1, 11 - label.length())) + value;
    }
}
