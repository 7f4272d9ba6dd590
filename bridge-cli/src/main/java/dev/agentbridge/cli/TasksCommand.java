package dev.agentbridge.cli;

import dev.agentbridge.model.Durations;
import dev.agentbridge.model.Task;
import dev.agentbridge.model.TaskQuery;
import dev.agentbridge.model.TaskReport;
import dev.agentbridge.model.TaskStatus;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeParseException;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Lists the tasks. */
final class TasksCommand extends BridgeCommand {
    private static final int PAGE = 30;

    private final Supplier<List<String>> statuses = syntax.repeatedOption(
            "--status",
            "STATUS",
            "queued, running, completed, failed, timeout or canceled. Repeatable, or with commas.");
    private final Supplier<Optional<Path>> workspace =
            syntax.option("--workspace", "DIR", Path.class, "Only the tasks that work in this directory, or below it.");
    private final Supplier<List<String>> labels =
            syntax.repeatedOption("--label", "NAME[=VALUE]", "Only those with this label. Repeatable.");
    private final Supplier<Optional<String>> since = syntax.option(
            "--since",
            "WHEN",
            "Only those submitted since then: a time ago such as 2h, or a date such as 2026-03-01 or '2026-03-01 14:30'.");
    private final Supplier<Optional<String>> search = syntax.option(
            "--search", "TEXT", "Only those with this text in their request, labels, response or changed paths.");
    private final Supplier<Optional<Integer>> limit = syntax.option(
            "--limit",
            "N",
            Integer.class,
            "Only the newest N. Default: " + PAGE + " in a table on a terminal, and otherwise all.");

    TasksCommand() {
        super("List tasks, newest first.", "agent-bridge tasks --status failed --since 1d");
    }

    @Override
    ExitCode execute() {
        TaskQuery query = query();
        LongList<Task> all = new LongList<>(cli(), action -> bridge().tasks().forEach(query, action));
        if (json.get()) {
            return all.printJson(task -> {
                // The table leaves a request's text out, so only the JSON counts as having shown it.
                bridge().approvals().markShown(List.of(task));
                return task.toJson();
            });
        }
        String whenEmpty = query.equals(TaskQuery.all())
                ? "There are no tasks yet. Start one with: agent-bridge delegate \"...\""
                : "No task matches.";
        Table table = new Table(
                "ID",
                "VERDICT",
                "STATUS",
                "AGENT",
                "REPOSITORY",
                "SUBMITTED",
                "TOOK",
                "APPROVAL",
                "VERIFY",
                "CHANGES",
                "TITLE");
        if (!terminal().isInteractive() || limit.get().isPresent()) {
            return all.printTable(table, task -> addRow(table, task), whenEmpty);
        }
        List<Task> newest = bridge().tasks().list(query.limitedTo(PAGE + 1));
        newest.stream().limit(PAGE).forEach(task -> addRow(table, task));
        terminal().print(table.orElse(whenEmpty));
        if (newest.size() > PAGE) {
            terminal()
                    .note("These are the newest " + PAGE
                            + ", and there are more. Give --limit N, or pipe this into a pager for all.");
        }
        return ExitCode.DONE;
    }

    private static void addRow(Table table, Task task) {
        table.add(
                Commands.shortId(task.id()),
                task.verdict().map(FrontEnds::name).orElse("-"),
                TaskReport.state(task),
                task.agent(),
                TaskText.repository(task),
                TaskText.time(task.createdAt()),
                task.startedAt()
                        .map(start -> Durations.format(
                                Duration.between(start, task.endedAt().orElseGet(Instant::now))))
                        .orElse("-"),
                task.approval()
                        .map(approval -> FrontEnds.name(approval.state()))
                        .orElse("-"),
                task.verification()
                        .map(result -> result.passed() ? "passed" : result.isDue() ? "due" : "failed")
                        .orElse("-"),
                changes(task),
                task.title());
    }

    private TaskQuery query() {
        TaskQuery query = TaskQuery.all();
        if (!statuses.get().isEmpty()) {
            query = query.withStatus(statuses.get().stream()
                    .flatMap(words -> Stream.of(words.split(",", -1)))
                    .map(TasksCommand::status)
                    .toList());
        }
        for (String label : labels.get()) {
            String[] parts = label.split("=", 2);
            query = parts.length == 1 ? query.withLabel(label) : query.withLabel(parts[0], parts[1]);
        }
        query = workspace.get().map(this::resolve).map(query::inWorkspace).orElse(query);
        query = since.get().map(TasksCommand::moment).map(query::since).orElse(query);
        query = search.get().map(query::containing).orElse(query);
        return limit.get().map(query::limitedTo).orElse(query);
    }

    private static TaskStatus status(String word) {
        return Stream.of(TaskStatus.values())
                .filter(status -> status.name().equalsIgnoreCase(word.strip()))
                .findFirst()
                .orElseThrow(() -> Stop.usage("\"" + word + "\" is no status; choose from "
                        + Stream.of(TaskStatus.values()).map(FrontEnds::name).collect(Collectors.joining(", "))));
    }

    /** A date or a time without a zone is in the owner's, as the table's are. */
    private static Instant moment(String text) {
        Optional<Duration> ago = Durations.parse(text);
        if (ago.isPresent()) {
            return Instant.now().minus(ago.get());
        }
        String written = text.strip().replace(' ', 'T');
        try {
            return DateTimeFormatter.ISO_DATE_TIME
                    .withZone(ZoneId.systemDefault())
                    .parse(written.contains("T") ? written : written + "T00:00", Instant::from);
        } catch (DateTimeParseException e) {
            throw Stop.usage("--since takes a time ago such as 2h or 7d, or a date such as 2026-03-01, and \"" + text
                    + "\" is neither");
        }
    }

    private static String changes(Task task) {
        return task.appliedAt().isPresent()
                ? "applied"
                : task.discardedAt().isPresent()
                        ? "discarded"
                        : task.changes().isEmpty()
                                ? "-"
                                : Integer.toString(task.changes().size());
    }
}
