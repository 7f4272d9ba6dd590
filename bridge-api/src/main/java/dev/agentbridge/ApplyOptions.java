package dev.agentbridge;

import static java.util.Objects.requireNonNull;

import dev.agentbridge.model.BridgeException;
import dev.agentbridge.model.Change;
import dev.agentbridge.model.Concern;
import dev.agentbridge.model.Remedy;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Where and how a task's changes are applied. Immutable. */
public final class ApplyOptions {
    /** How the owner's commit hooks run for a commit in the checkout. A hook can run the task's code, such as its tests. */
    public enum Hooks {
        /** As the task's verify command does, which is in the sandbox if the task had one. This is the default. */
        SANDBOXED,
        /** As under {@code git commit}, with all of the owner's rights. Choose this for changes that the owner has read. */
        DIRECT,
        /** Not at all. */
        SKIPPED
    }

    private final @Nullable String branch;
    private final boolean isCommit;
    private @Nullable String message;
    private @Nullable String verify;
    private List<String> paths = List.of();
    private Set<String> files = Set.of();
    private List<String> excluded = List.of();
    private Hooks hooks = Hooks.SANDBOXED;
    private Set<Concern.Kind> accepted = Set.of();

    private ApplyOptions(@Nullable String branch, boolean isCommit) {
        this.branch = branch;
        this.isCommit = isCommit;
    }

    /** As uncommitted changes in the checkout. The index and unrelated edits are left alone. */
    public static ApplyOptions toCheckout() {
        return new ApplyOptions(null, false);
    }

    /** As one commit on a new branch that starts at HEAD, or on the branch that an earlier task of its chain went to. The checkout is left alone, and no hook runs. */
    public static ApplyOptions toBranch(String name) {
        return new ApplyOptions(requireNonNull(name), false);
    }

    /** Into the checkout, and as one commit of exactly the applied paths on its current branch. Other edits stay as they are, staged or not. */
    public static ApplyOptions asCommit() {
        return new ApplyOptions(null, true);
    }

    /** These options with the owner's verify command, which is run now and takes the place of the task's for this apply. */
    public ApplyOptions verifying(String command) {
        require(!command.isBlank(), "the verify command is empty; write it or leave it out");
        return with(copy -> copy.verify = command);
    }

    /**
     * These options with the commit's message. By default it has a short subject, the requests whose changes the commit holds, and
     * trailers that name the agent and the task.
     *
     * @throws BridgeException if the message is empty, or these options make no commit
     */
    public ApplyOptions withMessage(String message) {
        require(
                isCommit || branch != null,
                "a message needs a commit; commit the changes, or apply them to a branch",
                Remedy.MAKE_A_COMMIT);
        require(
                !message.isBlank() && !message.contains("\0"),
                "the commit's message is empty or is not text; write it or leave it out");
        return with(copy -> copy.message = message);
    }

    /** These options with another way to run the hooks of {@link #asCommit}. */
    public ApplyOptions withHooks(Hooks hooks) {
        return with(copy -> copy.hooks = requireNonNull(hooks));
    }

    /** These options with the owner's acceptance of any concern of these kinds about what is applied. It is logged, and counts for this apply alone. */
    public ApplyOptions accepting(Set<Concern.Kind> kinds) {
        return with(copy -> copy.accepted = Set.copyOf(kinds));
    }

    /**
     * These options for only the changes under some files, directories or globs, which are relative to the workspace. Scope and
     * verify then judge that part, and the rest stays with the task.
     *
     * @throws BridgeException if the list is empty
     */
    public ApplyOptions only(List<String> paths) {
        require(!paths.isEmpty(), "no path is chosen, so there is nothing to apply; choose one, or apply everything");
        return with(copy -> {
            copy.paths = checked(paths);
            copy.files = Set.of();
        });
    }

    /** In place of {@link #only}, for exactly these changed files, as {@link Change#path()} writes them. No name is read as a glob or a directory. */
    public ApplyOptions onlyFiles(List<String> files) {
        require(!files.isEmpty(), "no file is chosen, so there is nothing to apply; choose one, or apply everything");
        return with(copy -> {
            copy.files = Set.copyOf(checked(files));
            copy.paths = List.of();
        });
    }

    /** Like {@link #only}, but names what to leave with the task. Only a glob may match nothing. */
    public ApplyOptions excluding(List<String> paths) {
        return with(copy -> copy.excluded = checked(paths));
    }

    /** The branch to commit to; empty if the changes go to the checkout. */
    public Optional<String> branch() {
        return Optional.ofNullable(branch);
    }

    /** Whether the changes are committed on the checkout's current branch. */
    public boolean isCommit() {
        return isCommit;
    }

    /** The commit's message; empty for the default. */
    public Optional<String> message() {
        return Optional.ofNullable(message);
    }

    /** How the commit hooks run. */
    public Hooks hooks() {
        return hooks;
    }

    /** The kinds of concern that are accepted. */
    public Set<Concern.Kind> accepted() {
        return accepted;
    }

    /** The verify command that takes the place of the task's. */
    public Optional<String> verify() {
        return Optional.ofNullable(verify);
    }

    /** The paths given to {@link #only}; none if all changes are taken. */
    public List<String> paths() {
        return paths;
    }

    /** The files given to {@link #onlyFiles}. */
    public Set<String> files() {
        return files;
    }

    /** Whether any path or file is chosen or excluded. */
    public boolean namesPaths() {
        return !paths.isEmpty() || !files.isEmpty() || !excluded.isEmpty();
    }

    /** The paths to leave with the task. */
    public List<String> excluded() {
        return excluded;
    }

    private ApplyOptions with(Consumer<ApplyOptions> change) {
        ApplyOptions copy = new ApplyOptions(branch, isCommit);
        copy.message = message;
        copy.verify = verify;
        copy.paths = paths;
        copy.files = files;
        copy.excluded = excluded;
        copy.hooks = hooks;
        copy.accepted = accepted;
        change.accept(copy);
        return copy;
    }

    private static List<String> checked(List<String> paths) {
        require(
                paths.stream().noneMatch(path -> path.isEmpty() || path.contains("\0")),
                "a path is empty or is not text; write it or leave it out");
        return List.copyOf(paths);
    }

    private static void require(boolean holds, String otherwise, Remedy... remedies) {
        if (!holds) {
            throw new BridgeException(BridgeException.Code.INVALID_REQUEST, otherwise, remedies);
        }
    }
}
