package dev.agentbridge.model;

import java.util.List;

/**
 * A reason why changes were not applied. Immutable.
 *
 * @param kind the reason, for programs
 * @param message the reason and what to do, for people; any lines after the first quote a command's output
 * @param paths every offending path; empty when the reason is about the whole task
 * @param remedies what the message advises, where a program can offer that
 */
public record Obstacle(Kind kind, String message, List<String> paths, List<Remedy> remedies) {

    /** Copies the lists. */
    public Obstacle {
        paths = List.copyOf(paths);
        remedies = List.copyOf(remedies);
    }

    /** An obstacle that is about the whole task. */
    public static Obstacle of(Kind kind, String message, Remedy... remedies) {
        return new Obstacle(kind, message, List.of(), List.of(remedies));
    }

    /** The reasons for which an apply is refused. */
    public enum Kind {
        /** The task is still active, or ended in any status but completed. */
        NOT_COMPLETED,
        /** The changes were applied before. */
        ALREADY_APPLIED,
        /** The changes were discarded. */
        DISCARDED,
        /** There is nothing to apply. */
        NO_CHANGES,
        /** The scope is empty. */
        NO_OWNED_PATHS,
        /** There are too many files or bytes. */
        LIMIT,
        /** A changed path is not owned. */
        OUT_OF_SCOPE,
        /** A change adds, alters or removes a symbolic link. */
        SYMLINK,
        /** A change is a submodule pointer or a nested repository. */
        SUBMODULE,
        /** A path leads through a link, out of the checkout or into git's own files. */
        UNSAFE_PATH,
        /** A target holds uncommitted content that the task did not start from. */
        UNCOMMITTED,
        /** The changes conflict with what was committed since the task began, or still hold the markers of a conflict. */
        CONFLICT,
        /** The verify command failed, on the task's own tree or on the combined one. */
        VERIFY_FAILED,
        /** The verify command came from an imported file, and the owner has not agreed to it. */
        VERIFY_UNTRUSTED,
        /** The branch exists or its name is not valid, or git is in no state to commit. */
        BRANCH,
        /** One of the owner's commit hooks refused the commit. */
        HOOK,
        /** The changes have a {@link Concern} of the kind {@code CHECK} that is not accepted. */
        CHECK_CONCERN,
        /** The same for the kind {@code SECRET}. */
        SECRET_CONCERN,
        /** A proof was asked for, and the verify command also passes without the changes. */
        NOT_PROVED
    }
}
