package dev.agentbridge.internal.sandbox;

import dev.agentbridge.model.Refusal;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Takes the attempts of a task's processes to leave their sandbox, and brings them to the owner. */
public interface SandboxQuestions {
    /** Asks about a host that is neither listed nor granted. One that is not allowed becomes a refusal. Any thread may call this. */
    CompletableFuture<Boolean> ask(String host);

    /** Records a refusal about which nobody is asked. Any thread may call this. */
    void refuse(Refusal refusal);

    /** Shows and settles the questions, and returns whether one waits for the owner. The thread that waits for the process calls it often. */
    boolean attend();

    /**
     * Settles what is still open, once a setup or verify command has ended. The same thread calls it.
     *
     * @return if the command passed, the hosts that it was refused and nobody answered for, which are then no longer refusals
     */
    List<String> settle(boolean passed);
}
