package dev.agentbridge.internal.permission.rules;

import dev.agentbridge.internal.os.Platform;
import dev.agentbridge.internal.shell.ShellText;
import dev.agentbridge.internal.shell.Word;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Where a request is made, which gives its paths their meaning. All are real paths. Immutable.
 *
 * @param directory the directory that the agent works in
 * @param checkout the top of the owner's checkout, or the workspace if it lies in none
 * @param worktree the copy of the checkout that the agent works in, if it has one
 */
public record Place(Path directory, Path checkout, Optional<Path> worktree) {
    /** The owner's own directory, as for a task that runs in place. */
    public static Place of(Path workspace) {
        return new Place(workspace, checkoutAround(workspace).orElse(workspace), Optional.empty());
    }

    public static Optional<Path> checkoutAround(Path directory) {
        return RepositoryLayout.topsAround(directory).findFirst();
    }

    /** The directory that the relative paths of a workspace's settings start from, which is never above the checkout. */
    public Path baseFor(Optional<Path> workspace) {
        return workspace.filter(directory -> directory.startsWith(checkout)).orElse(checkout);
    }

    /** The owner's path that one of the task's own stands for. An agent in a worktree has no own path in the checkout. */
    Optional<Path> inCheckout(Path path) {
        return worktree.isEmpty()
                ? Optional.of(path)
                : worktree.filter(path::startsWith).map(top -> checkout.resolve(top.relativize(path)));
    }

    /** Agents often begin with a change into the directory that they are in. That does nothing, and no rule could name each new worktree. */
    List<List<Word>> effectiveParts(ShellText command) {
        List<List<Word>> parts = command.parts();
        boolean staysPut = parts.size() > 1
                && Stream.of(directory.toString(), Platform.withSlashes(directory.toString()))
                        .anyMatch(own -> parts.get(0).equals(List.of(new Word("cd", false), new Word(own, false))));
        return parts.subList(staysPut ? 1 : 0, parts.size());
    }
}
