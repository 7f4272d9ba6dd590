package dev.agentbridge;

import dev.agentbridge.internal.changes.ApplyChoice;
import dev.agentbridge.model.BridgeException;
import java.util.List;
import java.util.Optional;

/** Where and how a task's changes are applied. Immutable. */
public final class ApplyOptions {
    private static final ApplyOptions TO_CHECKOUT = to(Optional.empty(), false);

    private final ApplyChoice choice;

    private ApplyOptions(ApplyChoice choice) {
        this.choice = choice;
    }

    /** As uncommitted changes in the checkout. The index and unrelated edits are left alone. */
    public static ApplyOptions toCheckout() {
        return TO_CHECKOUT;
    }

    /** As one commit on a new branch that starts at HEAD. The checkout is left alone. */
    public static ApplyOptions toBranch(String name) {
        return to(Optional.of(name), false);
    }

    /** Into the checkout, and as one commit of exactly the applied paths on its current branch. Other edits stay as they are, staged or not. */
    public static ApplyOptions asCommit() {
        return to(Optional.empty(), true);
    }

    /** These options with the owner's verify command, which is run now and takes the place of the task's for this apply. */
    public ApplyOptions verifying(String command) {
        require(!command.isBlank(), "the verify command is empty; write it or leave it out");
        return new ApplyOptions(
                new ApplyChoice(branch(), isCommit(), message(), Optional.of(command), paths(), excluded()));
    }

    /**
     * These options with the commit's message. By default it is the title of the first task whose changes the commit holds.
     *
     * @throws BridgeException if the message is empty, or these options make no commit
     */
    public ApplyOptions withMessage(String message) {
        require(
                isCommit() || branch().isPresent(),
                "a message needs a commit; commit the changes, or apply them to a branch");
        require(
                !message.isBlank() && !message.contains("\0"),
                "the commit's message is empty or is not text; write it or leave it out");
        return new ApplyOptions(
                new ApplyChoice(branch(), isCommit(), Optional.of(message), verify(), paths(), excluded()));
    }

    /**
     * These options for only the changes under some files, directories or globs, which are relative to the workspace. Scope and
     * verify then judge that part, and the rest stays with the task. An empty list stands for all changes.
     */
    public ApplyOptions only(List<String> paths) {
        return new ApplyOptions(new ApplyChoice(branch(), isCommit(), message(), verify(), checked(paths), excluded()));
    }

    /** Like {@link #only}, but names what to leave with the task. Only a glob may match nothing. */
    public ApplyOptions excluding(List<String> paths) {
        return new ApplyOptions(new ApplyChoice(branch(), isCommit(), message(), verify(), paths(), checked(paths)));
    }

    /** The new branch to commit to; empty if the changes go to the checkout. */
    public Optional<String> branch() {
        return choice.branch();
    }

    /** Whether the changes are committed on the checkout's current branch. */
    public boolean isCommit() {
        return choice.commitsInPlace();
    }

    /** The commit's message; empty for the default. */
    public Optional<String> message() {
        return choice.message();
    }

    /** The verify command that takes the place of the task's. */
    public Optional<String> verify() {
        return choice.verify();
    }

    /** The paths to take; none stands for all. */
    public List<String> paths() {
        return choice.paths();
    }

    /** The paths to leave with the task. */
    public List<String> excluded() {
        return choice.excluded();
    }

    ApplyChoice choice() {
        return choice;
    }

    private static ApplyOptions to(Optional<String> branch, boolean commitsInPlace) {
        return new ApplyOptions(
                new ApplyChoice(branch, commitsInPlace, Optional.empty(), Optional.empty(), List.of(), List.of()));
    }

    private static List<String> checked(List<String> paths) {
        require(
                paths.stream().noneMatch(path -> path.isEmpty() || path.contains("\0")),
                "a path is empty or is not text; write it or leave it out");
        return List.copyOf(paths);
    }

    private static void require(boolean holds, String otherwise) {
        if (!holds) {
            throw new BridgeException(BridgeException.Code.INVALID_REQUEST, otherwise);
        }
    }
}
