package dev.agentbridge.isolation;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.agentbridge.model.ApplyResult;
import dev.agentbridge.model.BridgeException;
import dev.agentbridge.model.Obstacle;
import dev.agentbridge.model.SafeText;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * One apply of a set of changes: checks them, plans the writes, runs the verify check, and then writes to the checkout
 * or to a new branch. Both a task and {@link WorktreeApplier} apply through this class.
 *
 * @param id names the receipt file, which proves that this apply finished
 * @param check verifies a commit of the checkout with the changes in it; null for no check
 * @param frozenAlreadyVerified whether the frozen commit has passed the check, so that an identical tree need not be checked again
 */
record ApplyOperation(
        String id,
        ChangeSet changes,
        PathScope scope,
        int maxFiles,
        long maxBytes,
        Path scratch,
        @Nullable Predicate<String> check,
        boolean frozenAlreadyVerified) {

    ApplyResult apply(@Nullable String branch, String title, boolean dryRun) {
        if (!Files.isDirectory(checkout().top())
                || !Files.isDirectory(checkout().gitDirectory())) {
            throw new BridgeException(
                    BridgeException.Code.ISOLATION,
                    "the checkout " + checkout().top()
                            + " is gone; if it has moved, apply from its new place, and otherwise take the changes as a patch");
        }
        ApplyJournal journal = new ApplyJournal(checkout());
        return journal.exclusively(() -> {
            checkout().git().patience().requireNotStopped("anything was applied");
            ObstacleCollector obstacles = new ObstacleCollector();
            ApplyPlanner.inspect(changes, scope, maxFiles, maxBytes, obstacles);
            if (branch == null) {
                applyToCheckout(journal, obstacles, dryRun);
            } else {
                applyToBranch(journal, obstacles, branch, title, dryRun);
            }
            return obstacles.isEmpty() ? new ApplyResult.Applied(changes.changes()) : obstacles.refusal();
        });
    }

    private void applyToCheckout(ApplyJournal journal, ObstacleCollector obstacles, boolean dryRun) {
        String head = checkout().head();
        List<Delta> writes = new ApplyPlanner(changes, head, scratch, obstacles).forCheckout();
        requireOwned(writes, obstacles);
        if (obstacles.isEmpty() && check != null) {
            String combined;
            try (TemporaryIndex index = checkout().snapshot(scratch)) {
                combined = index.put(writes).writeTree();
            }
            // The owner may go on working while a check runs.
            if (verify(combined, head, obstacles)
                    && obstacles.isEmpty()
                    && !new ApplyPlanner(changes, checkout().head(), scratch, obstacles)
                            .forCheckout()
                            .equals(writes)
                    && obstacles.isEmpty()) {
                obstacles.addGeneral(
                        Obstacle.Kind.CONFLICT, "the checkout changed while it was being verified; apply again");
            }
        }
        if (obstacles.isEmpty() && !dryRun) {
            journal.write(id, writes, scratch);
        }
    }

    private void applyToBranch(
            ApplyJournal journal, ObstacleCollector obstacles, String branch, String title, boolean dryRun) {
        Git git = checkout().git();
        String ref = "refs/heads/" + branch;
        if (branch.startsWith("-")
                || branch.equals("HEAD")
                || branch.contains("\0")
                || git.query("check-ref-format", ref).isEmpty()) {
            obstacles.addGeneral(Obstacle.Kind.BRANCH, "\"" + branch + "\" is not a valid branch name; choose another");
        } else if (git.text("for-each-ref", "--format=%(refname)/", "refs/heads")
                .lines()
                .anyMatch(other -> other.startsWith(ref + "/") || ref.startsWith(other))) {
            obstacles.addGeneral(
                    Obstacle.Kind.BRANCH,
                    "the branch " + branch + " exists, or clashes with one that does; choose another name");
        }
        String head = checkout().head();
        List<Delta> writes = new ApplyPlanner(changes, head, scratch, obstacles).forBranch();
        requireOwned(writes, obstacles);
        if (!obstacles.isEmpty()) {
            return;
        }
        String tree;
        try (TemporaryIndex index = TemporaryIndex.ofTree(git, scratch, head)) {
            tree = index.put(writes).writeTree();
        }
        verify(tree, head, obstacles);
        if (obstacles.isEmpty() && !dryRun) {
            byte[] message = (SafeText.line(title) + "\n").getBytes(UTF_8);
            boolean hasIdentity = git.query("config", "user.name")
                            .filter(name -> !name.isBlank())
                            .isPresent()
                    && git.query("config", "user.email").isPresent();
            journal.branch(
                    id,
                    ref,
                    (hasIdentity ? git : git.withBridgeIdentity())
                            .text(message, "commit-tree", "--no-gpg-sign", "-p", head, tree));
        }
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

    /** Checks a tree unless it has passed already, and returns whether a check ran. */
    private boolean verify(String tree, String head, ObstacleCollector obstacles) {
        if (check == null
                || (frozenAlreadyVerified && tree.equals(checkout().git().treeOf(changes.frozen())))) {
            return false;
        }
        if (!check.test(checkout().git().commit(tree, head, "The checkout with a task's changes"))) {
            obstacles.addGeneral(
                    Obstacle.Kind.VERIFY_FAILED,
                    "the changes do not pass the check when combined with the checkout as it is now");
        }
        return true;
    }

    private Checkout checkout() {
        return changes.checkout();
    }
}
