package dev.agentbridge.model;

import java.util.List;
import java.util.Optional;

/** What the owner has to decide about a task, or has decided. An immutable snapshot. */
public interface Approval {

    /** The states of an approval. */
    enum State {
        /** The agent is running, and is held on {@link Approval#request()}. */
        WAITING,
        /** The task has ended with refusals that wait for a decision. */
        PENDING,
        /** It was approved, and {@link Approval#rerunId()} names the new task. */
        RERUN,
        /** The owner set the refusals aside. */
        DISMISSED
    }

    /** The present state. */
    State state();

    /** What may be granted, narrowest first. When there is nothing, only dismissing is left. */
    List<GrantOption> options();

    /** The task that the approval started. */
    Optional<String> rerunId();

    /** The call that is being held, while the state is {@link State#WAITING}. */
    Optional<HeldRequest> request();

    /** The narrowest grants that cure the refusals. None is wide, so a refusal that needs a wide one is left out. */
    default List<Grant> suggestedGrants() {
        return options().stream()
                .filter(GrantOption::isSuggested)
                .map(GrantOption::grant)
                .distinct()
                .toList();
    }

    /** What is granted when no grant is named: every exact command and edit, or else {@code level:accept-edits}. None is wide. */
    default List<Grant> defaultGrants() {
        List<Grant> offered = options().stream()
                .filter(option -> !option.isWide())
                .map(GrantOption::grant)
                .toList();
        List<Grant> exact = offered.stream()
                .filter(grant ->
                        grant.kind().equals(Grant.COMMAND) || grant.kind().equals(Grant.EDIT))
                .toList();
        return exact.isEmpty()
                ? offered.stream()
                        .filter(new Grant(Grant.LEVEL, "accept-edits")::equals)
                        .toList()
                : exact;
    }
}
