package dev.agentbridge.cli;

import dev.agentbridge.AgentBridge;
import dev.agentbridge.model.Task;
import dev.agentbridge.model.TaskQuery;
import dev.agentbridge.model.TaskReport;
import dev.agentbridge.model.TaskStatus;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Every task that runs or waits, and what it is doing. */
record LiveTable(AgentBridge bridge, Terminal terminal) {
    private static final Duration REFRESH = Duration.ofSeconds(1);
    private static final int LONGEST_TITLE = 32;

    /** The unfinished tasks, and then those that ended and wait for the owner. */
    List<Task> tasks() {
        List<Task> unfinished =
                bridge.tasks().list(TaskQuery.all().withStatus(Set.of(TaskStatus.QUEUED, TaskStatus.RUNNING)));
        Set<String> listed = unfinished.stream().map(Task::id).collect(Collectors.toSet());
        return Stream.concat(
                        unfinished.stream(),
                        bridge.approvals().pending().stream().filter(task -> !listed.contains(task.id())))
                .toList();
    }

    String of(List<Task> tasks) {
        Table table = new Table("ID", "STATUS", "AGENT", "REPOSITORY", "AGE", "TITLE", "DOING");
        tasks.forEach(task -> table.add(
                Commands.shortId(task.id()),
                TaskReport.state(task),
                task.agent(),
                TaskText.repository(task),
                TaskText.age(task.createdAt()),
                shortened(task.title()),
                doing(task)));
        return table.orElse("Nothing runs or waits.");
    }

    /** A terminal that cannot redraw gets a new table only when more than the time has changed. */
    void showUntil(BooleanSupplier stopped) throws InterruptedException {
        List<String> shown = null;
        while (!stopped.getAsBoolean()) {
            List<Task> tasks = tasks();
            if (terminal.hasStatusLine()) {
                terminal.redraw(of(tasks) + "\n\nCtrl-C stops only the watching.");
            } else {
                List<String> now =
                        tasks.stream().map(task -> task.id() + doing(task)).toList();
                if (!now.equals(shown)) {
                    terminal.print(of(tasks) + "\n");
                }
                shown = now;
            }
            Thread.sleep(REFRESH.toMillis());
        }
    }

    private String doing(Task task) {
        return task.status().isFinished()
                ? "waits for approval"
                : EventText.activity(task, bridge.tasks().activity(task.id()));
    }

    private static String shortened(String title) {
        return title.codePointCount(0, title.length()) <= LONGEST_TITLE
                ? title
                : title.substring(0, title.offsetByCodePoints(0, LONGEST_TITLE - 3)) + "...";
    }
}
