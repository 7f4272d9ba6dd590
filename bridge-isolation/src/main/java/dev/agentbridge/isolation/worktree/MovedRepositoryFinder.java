package dev.agentbridge.isolation.worktree;

import dev.agentbridge.isolation.git.Checkout;
import dev.agentbridge.isolation.git.TaskRefs;
import dev.agentbridge.spi.IsolationProvider;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;

/** Finds a task's repository again after its folder has been moved or renamed. */
public final class MovedRepositoryFinder {
    private MovedRepositoryFinder() {}

    /**
     * Returns the checkout around this directory if it is the task's repository and the recorded place no longer is.
     */
    public static Optional<Checkout> follow(Checkout recorded, IsolationProvider.Context task, Path directory) {
        if (hasTracesOfTask(recorded, task)) {
            return Optional.empty();
        }
        return Checkout.findAround(directory, task.environment(), task.supervision())
                .filter(found ->
                        placeInRepository(found).equals(placeInRepository(recorded)) && hasTracesOfTask(found, task))
                .map(found -> new Checkout(
                        found.git(), found.top(), found.gitDirectory(), found.commonDirectory(), recorded.prefix()));
    }

    /**
     * Looks for the task's refs, or an older version's registration of its worktree. That the folder exists proves nothing, since another clone
     * may have taken its place.
     */
    private static boolean hasTracesOfTask(Checkout checkout, IsolationProvider.Context task) {
        return Files.isDirectory(checkout.top())
                && Files.isDirectory(checkout.gitDirectory())
                && (Files.isDirectory(new Worktree(checkout, task.root(), task.notes()).registration())
                        || !new TaskRefs(checkout, task.taskId()).names().isEmpty());
    }

    /** Tells the main checkout and each linked worktree apart, since they all see the same refs. */
    private static Path placeInRepository(Checkout checkout) {
        return checkout.commonDirectory().relativize(checkout.gitDirectory());
    }
}
