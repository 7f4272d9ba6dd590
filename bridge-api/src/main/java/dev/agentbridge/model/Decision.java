package dev.agentbridge.model;

import java.time.Instant;
import java.util.List;
import java.util.Optional;

/** One line of the decision log: something the owner decided, or an attempt that was refused. Immutable. */
public interface Decision {

    /** When it happened. */
    Instant at();

    /**
     * What was decided: {@code approve}, {@code dismiss}, {@code allow}, {@code decline}, {@code expire}, {@code amend}, {@code apply}, {@code discard}, {@code remember}, {@code forget} or {@code init}. Refused attempts also include {@code delegate}, {@code import} and {@code prune}.
     */
    String action();

    /** The task that it was about. */
    Optional<String> taskId();

    /** The account that the deciding process ran as. */
    String user();

    /** Who decided. Nobody did for a request that expired. */
    Optional<By> by();

    /** The rules that decided, or that were remembered or forgotten, with semicolons between them. */
    Optional<String> rule();

    /** The grants that were given or asked for. */
    List<Grant> grants();

    /** The task that an approval started. */
    Optional<String> rerunId();

    /** The held request that was answered. */
    Optional<String> requestId();

    /** Whether it took effect. */
    boolean accepted();

    /** Why it was refused, or else the call that was answered, the reason for a dismissal or the branch that was made; may be empty. */
    String detail();

    /** The decision as the command line prints it: one line of JSON, in ASCII. */
    String toJson();

    /** Who can decide. */
    enum By {
        /** The owner, or a program that called the bridge on their behalf. */
        OWNER,
        /** The embedding program's approval handler, by its return value. */
        HANDLER,
        /** A standing rule. */
        RULE
    }
}
