package dev.agentbridge.spi;

import dev.agentbridge.model.ApplyResult;
import dev.agentbridge.model.BridgeException;
import dev.agentbridge.model.Change;
import dev.agentbridge.model.FileDiff;
import dev.agentbridge.model.Obstacle;
import java.io.OutputStream;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;

/**
 * One task's copy of its workspace. Its state is durable, so any process can open it later. A handle is used by one
 * thread, and the bridge lets only one caller at a time write through handles on the same task.
 *
 * <p>Merging, thawing and applying a part are optional. By default they refuse, with {@code INVALID_REQUEST}.
 */
public interface IsolatedWorkspace {

    /** Makes the copy from the workspace, runs the setup, and returns the directory that the agent runs in. */
    Path create(boolean includeUncommitted);

    /**
     * Like {@link #create}, but starts from another task's frozen changes.
     *
     * @param applied whether those are in the workspace already; if not, they count as this task's too
     */
    Path createFrom(IsolatedWorkspace earlier, boolean applied);

    /** The lasting name of a revision of the workspace, such as the commit id of {@code HEAD}. */
    default String resolve(String revision) {
        throw unsupported("merge changes onto a commit");
    }

    /** Like {@link #create}, but starts from another task's frozen changes merged onto a commit that {@link #resolve} named, with the conflicts marked. */
    default Start createOnto(IsolatedWorkspace earlier, String commit) {
        throw unsupported("merge changes onto a commit");
    }

    /**
     * Like {@link #create}, but starts from several tasks' frozen changes merged, with the conflicts marked. Those
     * changes have passed their own checks, so only what this task does to them needs an owned path.
     */
    default Start createAfter(List<Earlier> earlier) {
        throw unsupported("merge the changes of several tasks");
    }

    /** Opens the copy to further edits, so that the next {@link #freeze} records it anew. What was frozen before is kept until {@link #discard}. */
    default void thaw() {
        throw unsupported("freeze changes a second time");
    }

    /** Records everything that has changed, for all later steps to use. Empty when the copy was never completed. If it fails, it is called again when the changes are next needed. */
    Optional<Frozen> freeze();

    /** The paths in the copy that hold something which is not in the frozen changes. By default there are none. */
    default List<String> laterEdits() {
        return List.of();
    }

    /**
     * Finds the changes again if the workspace has moved to, or around, this directory. By default it does not.
     *
     * @return the workspace's new path; empty if it has not moved, or has moved elsewhere
     */
    default Optional<Path> followMove(Path directory) {
        return Optional.empty();
    }

    /** Removes the copy so that it can be made again. Its frozen changes are kept until {@link #discard}. */
    void reset();

    /** Runs a check in a fresh copy of the frozen changes, and returns what it said. */
    boolean verify(Predicate<Path> check);

    /** The frozen changes under these paths, which are relative to the workspace, or all of them. */
    List<FileDiff> diff(List<String> paths);

    /** Writes those changes as a byte-exact patch. */
    void writePatch(List<String> paths, OutputStream out);

    /**
     * The changes under some paths, or under any if there are none, apart from those under the excluded ones. Both are relative to the workspace.
     *
     * @throws BridgeException with {@code INVALID_REQUEST} if a path names no change
     */
    default List<Change> select(List<String> paths, List<String> excluded) {
        throw unsupported("apply a part of the changes");
    }

    /** Takes the changes to these paths, which have been applied, out of the frozen ones, and returns the rest. It can be repeated. */
    default Frozen settlePart(List<String> changedPaths) {
        throw unsupported("apply a part of the changes");
    }

    /** Applies the frozen changes, or the part that is asked for, to the workspace, all or nothing. */
    ApplyResult apply(ApplyRequest request);

    /** After a crash, undoes a partial apply and clears up after a check. Returns true if the apply had in fact finished. */
    boolean recoverApply();

    /** Drops what {@link #recoverApply} goes by, once the apply is recorded. It is called when the copy is kept, in place of {@link #release}, and before a further part is applied. */
    default void forgetApply() {}

    /** Removes the copy after an apply, and keeps the frozen changes readable. It can be repeated. */
    void release();

    /** Removes the copy, the frozen changes and every other trace. It can be repeated. */
    void discard();

    /** Like {@link #discard}, for a task that is merely old, so work that was kept beside the frozen changes stays. */
    default void prune() {
        discard();
    }

    /** Writes the frozen changes to a file for another machine, and returns the facts needed to read it there. */
    Map<String, String> exportChanges(Path file);

    /** Takes an exported file and its facts, both untrusted, as this task's frozen changes. */
    Frozen importChanges(Path file, Map<String, String> facts);

    /** How the bridge wants changes applied. Immutable. */
    interface ApplyRequest {
        /** A new branch to commit to, in place of the workspace. */
        Optional<String> branch();

        /** Whether to commit the applied paths where the workspace is, besides writing them. */
        boolean commitsInPlace();

        /** The message of either commit. */
        String message();

        /** What runs the owner's hooks for a commit in place; empty if none is to run. */
        Optional<HookRunner> hooks();

        /** The paths of the {@linkplain #select selected} changes; empty for all. A part has passed no check yet. */
        List<String> part();

        /** What must pass on the combined result, if the workspace has moved on. */
        Optional<Predicate<Path>> check();

        /** Whether only to report. */
        boolean isDryRun();
    }

    /** Runs the owner's commit hooks, which may run the task's code. The bridge implements it. Not thread-safe. */
    interface HookRunner {
        /** Whether a hook runs in the sandbox, where it sees its own copy of the workspace and nothing of the owner's. */
        boolean isSandboxed();

        /**
         * Runs one hook, and returns the obstacle that it is, if it fails.
         *
         * @param command a program's absolute path, and its arguments
         * @param variables what to add to its environment
         */
        Optional<Obstacle> run(String hook, List<String> command, Map<String, String> variables, Path directory);
    }

    /** A task's changes at one moment. The provider implements it. Immutable. */
    interface Frozen {

        /** The provider's name for this state, such as a commit id. */
        String id();

        /** The workspace that the changes belong to. */
        Path workspace();

        /** What changed. */
        List<Change> changes();

        /** The changed paths that the task does not own. */
        List<String> outOfScope();

        /** The files that still hold markers from a merge, in this task or one that it continues. */
        default List<String> conflicts() {
            return List.of();
        }
    }

    /**
     * A copy that starts from other work. Immutable.
     *
     * @param directory where the agent runs
     * @param conflicts the paths that the agent has to resolve, as {@link Change} writes them
     */
    record Start(Path directory, List<String> conflicts) {
        /** Copies the list. */
        public Start {
            conflicts = List.copyOf(conflicts);
        }
    }

    /**
     * A task that another comes after. Immutable.
     *
     * @param copy its copy, with frozen changes
     * @param applied whether those are in the workspace already; if not, they count as the later task's too
     */
    record Earlier(IsolatedWorkspace copy, boolean applied) {}

    private static BridgeException unsupported(String action) {
        return new BridgeException(BridgeException.Code.INVALID_REQUEST, "this isolation provider cannot " + action);
    }
}
