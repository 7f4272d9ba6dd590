package dev.agentbridge.cli.robustness;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentbridge.internal.json.Json;
import dev.agentbridge.model.Approval;
import dev.agentbridge.model.BridgeException;
import dev.agentbridge.model.Change;
import dev.agentbridge.model.Decision;
import dev.agentbridge.model.Failure;
import dev.agentbridge.model.Rule;
import dev.agentbridge.model.StandingRule;
import dev.agentbridge.model.Task;
import dev.agentbridge.model.TaskStatus;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** What must hold on a machine whatever has happened to it. It compares records, log, ledger and files. */
final class Audit {
    /** The folder that a partial apply takes. */
    static final String PART = "new";

    /** The file that the owner adds in a worktree, for an amend to take. */
    static final String OWNERS_EDIT = "by-hand";

    private static final int FILES_OF_EACH_KIND = 8;

    private final Rig rig;
    private final Set<Failure.Cause> causes;
    private final Map<String, String> untouched;
    private final Map<String, String> applied;
    private final Map<String, String> appliedInPart;
    private final String base;
    private final List<String> steps = new ArrayList<>();
    private final Set<String> pruned = new HashSet<>();
    private final Set<String> everSeen = new HashSet<>();

    /** Commits the files that every task of the audit changes. The flag allows for tasks that failed because git or the disk did. */
    Audit(Rig rig, boolean setupMayFail) throws IOException, InterruptedException {
        this.causes = setupMayFail
                ? Set.of(Failure.Cause.INTERRUPTED, Failure.Cause.SETUP)
                : Set.of(Failure.Cause.INTERRUPTED);
        this.rig = rig;
        for (int i = 0; i < FILES_OF_EACH_KIND; i++) {
            rig.machine.commit("old/modified-" + i, "By the owner.\n");
            rig.machine.commit("old/deleted-" + i, "By the owner.\n");
        }
        rig.machine.git("config", "user.name", "Owner");
        rig.machine.git("config", "user.email", "owner@localhost");
        base = rig.machine.git("rev-parse", "HEAD").strip();
        untouched = checkout();
        appliedInPart = new TreeMap<>(untouched);
        applied = new TreeMap<>(untouched);
        for (int i = 0; i < FILES_OF_EACH_KIND; i++) {
            for (String path : List.of("old/modified-" + i, PART + "/added-" + i)) {
                steps.add("write " + path);
                applied.put(path, "By the agent.\n");
            }
            appliedInPart.put(PART + "/added-" + i, "By the agent.\n");
            steps.add("delete old/deleted-" + i);
            applied.remove("old/deleted-" + i);
        }
    }

    /** A task that leaves a detached process behind, changes files, and is then refused a command. */
    String script() {
        return Rig.script(Stream.of(
                        List.of("shell setsid sleep 3600 >/dev/null 2>&1 &"),
                        steps,
                        List.of("note wrote", "need " + Rig.COMMAND))
                .flatMap(List::stream)
                .toArray(String[]::new));
    }

    /** Checks everything, given the command that was tried and the tasks that were made since the checkout was last reset. */
    void check(Action action, Predicate<Task> isRecent) throws Exception {
        // Asking for the changes repeats a freeze that failed. After an amend, the task lists the old ones until then.
        rig.bridge.tasks().list().stream()
                .filter(task -> task.hasUnappliedWork() && (task.changes().isEmpty() || action == Action.AMEND))
                .forEach(this::freezeAgain);
        List<Task> tasks = rig.bridge.tasks().list();
        List<Decision> accepted = rig.bridge.approvals().decisions().stream()
                .filter(Decision::accepted)
                .toList();
        List<String> wrote = rig.noted("wrote");
        everSeen.addAll(tasks.stream().map(Task::id).toList());

        assertThat(rig.problems).as("problems that the bridge reported").isEmpty();
        assertThat(tasks)
                .extracting(Task::id)
                .as("no task is lost")
                .containsAll(everSeen)
                .containsAll(rig.noted("started").stream()
                        .filter(id -> !pruned.contains(id))
                        .toList());
        assertThat(rig.noted("started")).as("no task runs twice").doesNotHaveDuplicates();
        assertThat(rig.bridge.approvals().pending())
                .extracting(Task::id)
                .as("the queue")
                .containsExactlyInAnyOrderElementsOf(
                        tasks.stream().filter(Task::needsDecision).map(Task::id).toList());
        for (Task task : tasks) {
            assertThat(task.status()).as("%s", task).isIn(TaskStatus.COMPLETED, TaskStatus.FAILED);
            task.failure()
                    .ifPresent(failure ->
                            assertThat(failure.cause()).as("%s", task).isIn(causes));
            if (wrote.contains(task.id())) {
                assertThat(Stream.concat(task.changes().stream().map(Change::path), task.appliedPaths().stream()))
                        .as("the work of %s", task)
                        .filteredOn(path -> !path.equals(OWNERS_EDIT))
                        .hasSize(steps.size())
                        .doesNotHaveDuplicates();
            }
            checkDecisions(
                    action,
                    task,
                    tasks,
                    accepted.stream()
                            .filter(decision -> decision.taskId().equals(Optional.of(task.id())))
                            .toList());
        }
        List<Task> recent = tasks.stream().filter(isRecent).toList();
        checkCheckout(action, recent);
        boolean isRemembered = action == Action.APPROVE_AND_REMEMBER && recent.size() > 1;
        assertThat(rig.bridge.rules().all())
                .extracting(StandingRule::rule)
                .as("the rules")
                .isEqualTo(isRemembered ? List.of(Rule.allow("command:" + Rig.COMMAND)) : List.of());
        rig.awaitNoProcess();
    }

    /** Discards or prunes every task, checks that git keeps no trace of any, and resets the checkout. */
    void clear() throws Exception {
        rig.bridge.tasks().list().stream()
                .filter(task -> task.discardedAt().isEmpty() && task.appliedAt().isEmpty())
                .forEach(task -> rig.bridge.changes().discard(task.id()));
        // An applied task keeps its diff until it is pruned.
        rig.bridge.approvals().pending().forEach(task -> rig.bridge.approvals().dismiss(task.id()));
        rig.bridge.tasks().prune(Duration.ZERO).removed().forEach(task -> pruned.add(task.id()));
        everSeen.removeAll(pruned);
        rig.bridge.rules().all().forEach(rig.bridge.rules()::remove);
        assertThat(rig.bridge.tasks().list()).as("what prune left").isEmpty();
        assertThat(rig.machine.git("worktree", "list")).hasLineCount(1);
        assertThat(rig.machine.git("for-each-ref", "refs/agent-bridge")).isEmpty();
        rig.machine.git("reset", "-q", "--hard", base);
        rig.machine.git("clean", "-qfd");
    }

    private void checkCheckout(Action action, List<Task> recent) throws Exception {
        boolean isApplied = recent.stream().anyMatch(Action.APPLY::isDoneTo);
        boolean isPartApplied = recent.stream().anyMatch(Action.APPLY_A_PART::isDoneTo);
        assertThat(checkout())
                .as("the checkout")
                .isEqualTo(isApplied ? applied : isPartApplied ? appliedInPart : untouched);
        if (action == Action.APPLY_AND_COMMIT) {
            assertThat(rig.machine.git("rev-list", base + "..HEAD"))
                    .as("the new commits")
                    .hasLineCount(isApplied ? 1 : 0);
            assertThat(rig.machine.git("status", "--porcelain"))
                    .as("what is not committed")
                    .isEmpty();
        }
        if (action == Action.AMEND) {
            assertThat(recent.get(0).worktree().orElseThrow().resolve(OWNERS_EDIT))
                    .as("the owner's edit")
                    .exists();
        }
    }

    private void freezeAgain(Task task) {
        try {
            rig.bridge.changes().diff(task.id());
        } catch (BridgeException e) {
            assertThat(e).hasMessageContaining("never got a worktree");
        }
    }

    private void checkDecisions(Action action, Task task, List<Task> tasks, List<Decision> logged) {
        Approval.State state = task.approval().map(Approval::state).orElse(null);
        List<String> recorded = new ArrayList<>();
        if (state == Approval.State.RERUN || state == Approval.State.DISMISSED) {
            recorded.add(state == Approval.State.RERUN ? "approve" : "dismiss");
        }
        if (state == Approval.State.RERUN && action == Action.APPROVE_AND_REMEMBER) {
            recorded.add("remember");
        }
        if (Action.AMEND.isDoneTo(task)) {
            recorded.add("amend");
        }
        if (Action.APPLY.isDoneTo(task) || Action.APPLY_A_PART.isDoneTo(task)) {
            recorded.add("apply");
        }
        task.discardedAt().ifPresent(at -> recorded.add("discard"));
        assertThat(logged)
                .extracting(line -> Json.name(line.action()))
                .as("the log of %s", task)
                .containsExactlyInAnyOrderElementsOf(recorded);

        List<String> reruns = tasks.stream()
                .filter(other -> other.retryOf().equals(Optional.of(task.id())))
                .map(Task::id)
                .toList();
        assertThat(reruns)
                .as("the re-runs of %s", task)
                .hasSize(state == Approval.State.RERUN ? 1 : 0)
                .isEqualTo(task.approval().flatMap(Approval::rerunId).stream().toList())
                .isEqualTo(logged.stream()
                        .flatMap(decision -> decision.rerunId().stream())
                        .toList());

        boolean keepsWorktree = task.hasUnappliedWork()
                || (task.discardedAt().isEmpty()
                        && task.warnings().stream()
                                .anyMatch(warning -> warning.contains("could not be checked for later edits")));
        if (keepsWorktree || task.appliedAt().isPresent() || task.discardedAt().isPresent()) {
            assertThat(Files.exists(rig.machine.state.resolve("worktrees").resolve(task.id())))
                    .as("whether %s has its worktree", task)
                    .isEqualTo(keepsWorktree);
        }
        if (keepsWorktree) {
            assertThat(rig.bridge.changes().diff(task.id()))
                    .as("the diff of %s", task)
                    .hasSameSizeAs(task.changes());
        }
    }

    private Map<String, String> checkout() throws IOException {
        Path project = rig.machine.project;
        Map<String, String> contents = new TreeMap<>();
        try (Stream<Path> top = Files.list(project)) {
            for (Path entry : top.filter(path -> !path.endsWith(".git")).toList()) {
                try (Stream<Path> files = Files.walk(entry)) {
                    for (Path file : files.filter(Files::isRegularFile).toList()) {
                        contents.put(project.relativize(file).toString(), Files.readString(file));
                    }
                }
            }
        }
        return contents;
    }
}
