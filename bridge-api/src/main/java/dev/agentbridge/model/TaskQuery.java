package dev.agentbridge.model;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Collection;
import java.util.EnumSet;
import java.util.Locale;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Which tasks to list. A task must meet every condition. Immutable: each method gives a new query. */
public final class TaskQuery {
    private static final TaskQuery ALL =
            new TaskQuery(EnumSet.allOf(TaskStatus.class), false, task -> true, Integer.MAX_VALUE);

    private final Set<TaskStatus> statuses;
    private final boolean onlyOpen;
    private final Predicate<Task> condition;
    private final int limit;

    private TaskQuery(Set<TaskStatus> statuses, boolean onlyOpen, Predicate<Task> condition, int limit) {
        this.onlyOpen = onlyOpen;
        this.statuses = Set.copyOf(statuses);
        this.condition = condition;
        this.limit = limit;
    }

    /** Every task. */
    public static TaskQuery all() {
        return ALL;
    }

    /** Only those with one of these statuses. A query for unfinished tasks alone reads no finished one. */
    public TaskQuery withStatus(Collection<TaskStatus> wanted) {
        return new TaskQuery(
                statuses.stream().filter(wanted::contains).collect(Collectors.toSet()), onlyOpen, condition, limit);
    }

    /** Only those that have yet to end, need a decision, or hold unapplied work. The others' records are not read. */
    public TaskQuery stillOpen() {
        return new TaskQuery(
                statuses,
                true,
                condition.and(task -> !task.status().isFinished() || task.needsDecision() || task.hasUnappliedWork()),
                limit);
    }

    /** Only those whose workspace is this directory, or lies in it. */
    public TaskQuery inWorkspace(Path directory) {
        Path real = realPath(directory);
        return where(task -> task.request().workspace().startsWith(real));
    }

    /** Only those that have this label, with any value. */
    public TaskQuery withLabel(String name) {
        return where(task -> task.request().labels().containsKey(name));
    }

    /** Only those whose label has this value. */
    public TaskQuery withLabel(String name, String value) {
        return where(task -> value.equals(task.request().labels().get(name)));
    }

    /** Only those submitted at this moment or later. */
    public TaskQuery since(Instant moment) {
        return where(task -> !task.createdAt().isBefore(moment));
    }

    /** Only those that have this text, in any case, in their task, context, criteria, key, labels, response or changed paths. */
    public TaskQuery containing(String text) {
        String wanted = text.toLowerCase(Locale.ROOT);
        return where(task ->
                textsOf(task).anyMatch(part -> part.toLowerCase(Locale.ROOT).contains(wanted)));
    }

    /**
     * Only the newest so many.
     *
     * @throws BridgeException with {@code INVALID_REQUEST} if that is less than one
     */
    public TaskQuery limitedTo(int most) {
        if (most < 1) {
            throw new BridgeException(
                    BridgeException.Code.INVALID_REQUEST, "the limit must be at least 1, and is " + most);
        }
        return new TaskQuery(statuses, onlyOpen, condition, most);
    }

    /** The statuses that a task may have. */
    public Set<TaskStatus> statuses() {
        return statuses;
    }

    /** Whether {@link #stillOpen()} is among the conditions. */
    public boolean isForOpenTasks() {
        return onlyOpen;
    }

    /** How many tasks are listed at most. */
    public int limit() {
        return limit;
    }

    /** Whether a task meets every condition. */
    public boolean matches(Task task) {
        return statuses.contains(task.status()) && condition.test(task);
    }

    private TaskQuery where(Predicate<Task> more) {
        return new TaskQuery(statuses, onlyOpen, condition.and(more), limit);
    }

    /** A workspace that has been deleted since can still be asked for. */
    private static Path realPath(Path directory) {
        try {
            return directory.toRealPath();
        } catch (IOException gone) {
            return directory.toAbsolutePath().normalize();
        }
    }

    private static Stream<String> textsOf(Task task) {
        TaskRequest request = task.request();
        return Stream.of(
                        Stream.of(request.text(), request.context()),
                        request.criteria().stream(),
                        request.key().stream(),
                        request.labels().values().stream(),
                        task.response().stream(),
                        task.changes().stream().map(Change::path))
                .flatMap(texts -> texts);
    }
}
