package dev.agentbridge.isolation.apply;

import dev.agentbridge.isolation.diff.ChangeSet;
import dev.agentbridge.isolation.diff.ConflictMarkers;
import dev.agentbridge.isolation.git.Blob;
import dev.agentbridge.isolation.git.Checkout;
import dev.agentbridge.isolation.git.Delta;
import dev.agentbridge.isolation.git.Git;
import dev.agentbridge.isolation.git.TemporaryIndex;
import dev.agentbridge.model.ApplyResult;
import dev.agentbridge.model.BridgeException;
import dev.agentbridge.model.Obstacle;
import dev.agentbridge.model.Remedy;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One apply of a set of changes: checks them, plans the writes, runs the verify check, and then writes to the checkout,
 * commits, or both. Both a task and {@code WorktreeApplier} apply through this class.
 *
 * @param id names the receipt file, which proves that this apply finished
 * @param check verifies a commit of the checkout with the changes in it; null for no check
 * @param frozenAlreadyVerified whether the frozen commit has passed the check, so that an identical tree need not be checked again
 * @param hooks the owner's commit hooks; null if none is to run
 */
public record ApplyOperation(
        String id,
        ChangeSet changes,
        Ownership scope,
        ConflictMarkers markers,
        int maxFiles,
        long maxBytes,
        Path scratch,
        @Nullable Predicate<String> check,
        boolean frozenAlreadyVerified,
        @Nullable CommitHooks hooks) {
    public ApplyResult apply(Destination destination, boolean dryRun) {
        if (!Files.isDirectory(checkout().top())
                || !Files.isDirectory(checkout().gitDirectory())) {
            throw new BridgeException(
                    BridgeException.Code.ISOLATION,
                    "the checkout " + checkout().top()
                            + " is gone; if it has moved, apply from its new place, and otherwise take the changes as a patch");
        }
        ApplyJournal journal = new ApplyJournal(checkout());
        ApplyResult result = journal.exclusively(() -> applyAlone(journal, destination, dryRun));
        if (hooks != null && result instanceof ApplyResult.Applied applied) {
            applied.commit().ifPresent(hooks::after);
        }
        return result;
    }

    private ApplyResult applyAlone(ApplyJournal journal, Destination destination, boolean dryRun) {
        git().patience().requireNotStopped("anything was applied");
        ObstacleCollector obstacles = inspect(destination);
        if (obstacles.has(Obstacle.Kind.LIMIT)) {
            // The limit is there to spare the work of planning such an apply.
            return obstacles.refusal();
        }
        String head = destination.tip().orElseGet(checkout()::head);
        List<Delta> planned = plan(destination, head, List.of(), obstacles);
        if (!obstacles.isEmpty()) {
            return obstacles.refusal();
        }
        CommitHooks.Draft draft = runHooks(destination, head, planned, obstacles);
        List<Delta> results = draft.edits().isEmpty() ? planned : plan(destination, head, draft.edits(), obstacles);
        if (!obstacles.isEmpty()) {
            return obstacles.refusal();
        }
        List<Delta> writes = results.stream().filter(Delta::changesSomething).toList();
        boolean inCheckout = destination.branch().isEmpty();
        Optional<String> committed =
                destination.message().map(any -> TemporaryIndex.treeWith(git(), scratch, head, results));
        verify(writes, inCheckout, committed, head, obstacles);
        if (!obstacles.isEmpty()) {
            return obstacles.refusal();
        }
        Optional<ApplyJournal.RefUpdate> update = committed
                .filter(tree -> !dryRun && !(inCheckout && tree.equals(git().treeOf(head))))
                .map(tree -> new ApplyJournal.RefUpdate(
                        destination.ref(git()),
                        inCheckout ? head : destination.tip().orElse(""),
                        Destination.commit(git(), tree, List.of(head), draft.message())));
        if (inCheckout && (check != null || committed.isPresent())) {
            requireUnchanged(destination, head, draft.edits(), results, obstacles);
        }
        if (!obstacles.isEmpty()) {
            return obstacles.refusal();
        }
        if (!dryRun) {
            journal.write(id, inCheckout ? writes : List.of(), update, scratch);
        }
        return new ApplyResult.Applied(changes.changes(), update.map(ApplyJournal.RefUpdate::commit));
    }

    private CommitHooks.Draft runHooks(
            Destination destination, String head, List<Delta> planned, ObstacleCollector obstacles) {
        String message = destination.message().orElse("");
        if (hooks != null) {
            String tree = TemporaryIndex.treeWith(git(), scratch, head, planned);
            if (!tree.equals(git().treeOf(head))) {
                return hooks.before(tree, head, message, obstacles);
            }
        }
        return new CommitHooks.Draft(message, List.of());
    }

    private ObstacleCollector inspect(Destination destination) {
        ObstacleCollector obstacles = new ObstacleCollector();
        ApplyPlanner.inspect(changes, scope, maxFiles, maxBytes, obstacles);
        List<String> marked = obstacles.has(Obstacle.Kind.LIMIT) ? List.of() : markers.leftIn(git(), changes.deltas());
        if (!marked.isEmpty()) {
            obstacles.add(new Obstacle(
                    Obstacle.Kind.CONFLICT,
                    "these files still hold conflict markers; resolve them in a follow-up task, or by hand and amend the task",
                    marked,
                    List.of(Remedy.FOLLOW_UP)));
        }
        destination.problem(checkout()).ifPresent(problem -> obstacles.addGeneral(Obstacle.Kind.BRANCH, problem));
        return obstacles;
    }

    /** What each path is to hold. What the hooks have staged takes the place of the task's version, under the same checks. */
    private List<Delta> plan(Destination destination, String head, List<Delta> byHooks, ObstacleCollector obstacles) {
        ApplyPlanner planner = new ApplyPlanner(changes, head, scratch, obstacles);
        List<Delta> results = destination.branch().isPresent() ? planner.forBranch() : planner.forCheckout();
        if (!byHooks.isEmpty()) {
            results = withEdits(results, byHooks, head, obstacles);
        }
        requireOwned(results.stream().filter(Delta::changesSomething).toList(), obstacles);
        return results;
    }

    private List<Delta> withEdits(List<Delta> planned, List<Delta> edits, String head, ObstacleCollector obstacles) {
        Map<String, Blob> edited = Delta.results(edits);
        Set<String> ours = Delta.results(planned).keySet();
        ApplyPlanner.inspect(onto(head, edits), scope, maxFiles, maxBytes, obstacles);
        List<Delta> others =
                edits.stream().filter(edit -> !ours.contains(edit.path())).toList();
        return Stream.concat(
                        planned.stream()
                                .map(result -> new Delta(
                                        result.path(),
                                        result.before(),
                                        edited.getOrDefault(result.path(), result.after()))),
                        new ApplyPlanner(onto(head, others), head, scratch, obstacles).forCheckout().stream())
                .toList();
    }

    private ChangeSet onto(String head, List<Delta> deltas) {
        return new ChangeSet(checkout(), head, head, head, deltas, path -> true);
    }

    /**
     * A follow-up task that undoes an applied task writes to paths that are not among its own changes, so the planned
     * writes are checked for ownership too.
     */
    private void requireOwned(List<Delta> writes, ObstacleCollector obstacles) {
        writes.stream()
                .map(Delta::path)
                .filter(path -> !scope.isEmpty() && !scope.owns(path))
                .forEach(path -> obstacles.add(Obstacle.Kind.OUT_OF_SCOPE, path));
    }

    /**
     * Checks each tree that the apply leaves behind, unless it has passed already. A commit
     * lacks the checkout's other uncommitted edits, so the two can differ.
     */
    private void verify(
            List<Delta> writes,
            boolean inCheckout,
            Optional<String> committed,
            String head,
            ObstacleCollector obstacles) {
        Predicate<String> passes = check;
        if (passes == null) {
            return;
        }
        Set<String> trees = new LinkedHashSet<>();
        if (inCheckout) {
            try (TemporaryIndex index = checkout().snapshot(scratch)) {
                trees.add(index.put(writes).writeTree());
            }
        }
        committed.ifPresent(trees::add);
        if (frozenAlreadyVerified) {
            trees.remove(git().treeOf(changes.frozen()));
        }
        if (!trees.stream()
                .allMatch(tree -> passes.test(git().commit(tree, head, "The checkout with a task's changes")))) {
            obstacles.addGeneral(
                    Obstacle.Kind.VERIFY_FAILED,
                    "the changes do not pass the check when combined with the checkout as it is now");
        }
    }

    /** The owner may go on working while a hook or a check runs, or a key waits for its passphrase. */
    private void requireUnchanged(
            Destination destination,
            String head,
            List<Delta> byHooks,
            List<Delta> results,
            ObstacleCollector obstacles) {
        String headNow = checkout().head();
        boolean samePlan = plan(destination, headNow, byHooks, obstacles).equals(results);
        destination.problem(checkout()).ifPresent(problem -> obstacles.addGeneral(Obstacle.Kind.BRANCH, problem));
        if (obstacles.isEmpty() && (!samePlan || (destination.message().isPresent() && !headNow.equals(head)))) {
            obstacles.addGeneral(
                    Obstacle.Kind.CONFLICT, "the checkout changed while it was being verified; apply again");
        }
    }

    private Checkout checkout() {
        return changes.checkout();
    }

    private Git git() {
        return checkout().git();
    }
}
