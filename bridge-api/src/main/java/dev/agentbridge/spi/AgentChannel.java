package dev.agentbridge.spi;

import dev.agentbridge.model.Grant;
import dev.agentbridge.model.GrantOption;
import dev.agentbridge.model.Refusal;
import dev.agentbridge.model.TaskEvent;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;

/** A parser's line to its running agent and to the owner. Use it only from the parser's own calls; nothing here blocks. */
public interface AgentChannel {

    /** Reports an event. The bridge masks it before anyone sees it. */
    void emit(TaskEvent event);

    /** Writes one line to the agent's stdin. */
    void send(String line);

    /** Closes the agent's stdin once everything has been written. */
    void closeInput();

    /**
     * Asks the standing rules, and then the owner, about one call. A call that is not allowed becomes a refusal of the task, so the parser must not
     * report it again.
     *
     * @param needs everything that the call needs, as grants of the kinds that rules have; empty unless that is known exactly
     * @param detail the whole command, or the edit's diff
     * @param option what saying yes means; its grant is {@link Grant#ONCE}
     * @param answer told at most once whether the call is allowed, never at the same time as another call to the parser
     * @return withdraws the request, after which no answer comes
     */
    Runnable hold(Refusal call, List<Grant> needs, String detail, GrantOption option, Consumer<Answer> answer);

    /**
     * The answer to a held call. Immutable.
     *
     * @param advice what to tell the model, where the protocol allows, about a refusal that has a reason
     */
    record Answer(boolean isAllowed, Optional<String> advice) {}
}
