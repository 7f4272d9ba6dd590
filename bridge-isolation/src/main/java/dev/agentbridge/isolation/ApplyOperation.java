package dev.agentbridge.isolation;

import dev.agentbridge.model.ApplyResult;
import dev.agentbridge.model.BridgeException;
import dev.agentbridge.model.Obstacle;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * One apply of a set of changes: checks them, plans the writes, runs the verify check, and then writes to the checkout,
 * commits, or both. Both a task and {@link WorktreeApplier} apply through this class.
 *
 * @param id names the receipt file, which proves that this apply finished
 * @param check verifies a commit of the checkout with the changes in it; null for no check
 * @param frozenAlreadyVerified whether the frozen commit has passed the check, so that an identical tree need not be checked again
 */
record ApplyOperation(
        String id,
        ChangeSet changes,
        Ownership scope,
        ConflictMarkers markers,
        int maxFiles,
        long maxBytes,
        Path scratch,
        @Nullable Predicate<String> check,
        boolean frozenAlreadyVerified) {
    ApplyResult apply(Destination destination, boolean dryRun) {
        if (!Files.isDirectory(checkout().top())
                || !Files.isDirectory(checkout().gitDirectory())) {
            throw new BridgeException(
                    BridgeException.Code.ISOLATION,
                    "the checkout " + checkout().top()
                            + " is gone; if it has moved, apply from its new place, and otherwise take the changes as a patch");
        }
        ApplyJournal journal = new ApplyJournal(checkout());
        return journal.exclusively(() -> {
            git().patience().requireNotStopped("anything was applied");
            ObstacleCollector obstacles = inspect(destination);
            if (obstacles.has(Obstacle.Kind.LIMIT)) {
                // The limit is there to spare the work of planning such an apply.
                return obstacles.refusal();
            }
            String head = checkout().head();
            List<Delta> results = plan(destination, head, obstacles);
            List<Delta> writes =
                    results.stream().filter(Delta::changesSomething).toList();
            requireOwned(writes, obstacles);
            if (!obstacles.isEmpty()) {
                return obstacles.refusal();
            }
            boolean inCheckout = destination.newBranch().isEmpty();
            Optional<String> committed =
                    destination.message().map(any -> TemporaryIndex.treeWith(git(), scratch, head, results));
            if (verify(writes, inCheckout, committed, head, obstacles) && inCheckout && obstacles.isEmpty()) {
                requireUnchanged(destination, head, results, obstacles);
            }
            if (!obstacles.isEmpty()) {
                return obstacles.refusal();
            }
            Optional<ApplyJournal.RefUpdate> update = committed
                    .filter(tree -> !dryRun && !(inCheckout && tree.equals(git().treeOf(head))))
                    .map(tree -> new ApplyJournal.RefUpdate(
                            destination.ref(git()), inCheckout ? head : "", destination.commit(git(), tree, head)));
            if (!dryRun) {
                journal.write(id, inCheckout ? writes : List.of(), update, scratch);
            }
            return new ApplyResult.Applied(changes.changes(), update.map(ApplyJournal.RefUpdate::commit));
        });
    }

    private ObstacleCollector inspect(Destination destination) {
        ObstacleCollector obstacles = new ObstacleCollector();
        ApplyPlanner.inspect(changes, scope, maxFiles, maxBytes, obstacles);
        List<String> marked = obstacles.has(Obstacle.Kind.LIMIT) ? List.of() : markers.leftIn(git(), changes.deltas());
        if (!marked.isEmpty()) {
            obstacles.add(new Obstacle(
                    Obstacle.Kind.CONFLICT,
                    "these files still hold conflict markers; resolve them in a follow-up task, or by hand and amend the task",
                    marked));
        }
        destination.problem(checkout()).ifPresent(problem -> obstacles.addGeneral(Obstacle.Kind.BRANCH, problem));
        return obstacles;
    }

    private List<Delta> plan(Destination destination, String head, ObstacleCollector obstacles) {
        ApplyPlanner planner = new ApplyPlanner(changes, head, scratch, obstacles);
        return destination.newBranch().isPresent() ? planner.forBranch() : planner.forCheckout();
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
     * Checks each tree that the apply leaves behind, unless it has passed already, and returns whether a check ran. A commit
     * lacks the checkout's other uncommitted edits, so the two can differ.
     */
    private boolean verify(
            List<Delta> writes,
            boolean inCheckout,
            Optional<String> committed,
            String head,
            ObstacleCollector obstacles) {
        Predicate<String> passes = check;
        if (passes == null) {
            return false;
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
        return !trees.isEmpty();
    }

    /** The owner may go on working while a check runs. */
    private void requireUnchanged(
            Destination destination, String head, List<Delta> results, ObstacleCollector obstacles) {
        String headNow = checkout().head();
        boolean samePlan = plan(destination, headNow, obstacles).equals(results);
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
