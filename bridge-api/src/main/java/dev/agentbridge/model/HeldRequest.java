package dev.agentbridge.model;

import java.time.Instant;
import java.util.List;
import java.util.Optional;

/** A call that a running agent is being held on. Its text is the agent's: show it through {@link SafeText}. Immutable. */
public interface HeldRequest {

    /** Names this request and no other. An answer must quote it. */
    String id();

    /** What the agent wants to do; this becomes a refusal of the task unless it is allowed. The target may be a title that the agent wrote, so a handler that matches it must check the action too. */
    Refusal call();

    /** The whole command, or the edit's diff. */
    String detail();

    /** What saying yes means. */
    GrantOption option();

    /** When it is declined if nobody has answered. */
    Instant expiresAt();

    /** Everything that the call needs, in the words of rules. It is empty if that is not known exactly, or holds a secret. */
    List<Grant> needs();

    /** The rules that {@link Scope#ALWAYS} would store; empty if no rule can say exactly this. */
    List<Rule> rulesToRemember();

    /** For how long the owner can allow it, shortest first. */
    default List<Scope> scopes() {
        if (option().isWide() || needs().isEmpty()) {
            return List.of(Scope.ONCE);
        }
        return rulesToRemember().isEmpty() ? List.of(Scope.ONCE, Scope.RUN) : List.of(Scope.values());
    }

    /** The call as a parsed command, if it needs one command and nothing else, and that command is understood. */
    default Optional<ShellCommand> command() {
        return needs().size() == 1 && needs().get(0).kind().equals(Grant.COMMAND)
                ? ShellCommand.parse(needs().get(0).value())
                : Optional.empty();
    }

    /** How long a yes lasts. */
    enum Scope {
        /** For this one call. */
        ONCE,
        /** For every call of this run that needs exactly the same. */
        RUN,
        /** From now on in the task's repository, as {@link HeldRequest#rulesToRemember()}. */
        ALWAYS
    }
}
