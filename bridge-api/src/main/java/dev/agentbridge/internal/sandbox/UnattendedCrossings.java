package dev.agentbridge.internal.sandbox;

import dev.agentbridge.model.Refusal;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/** Refuses every crossing at once, where no question can be held. Thread-safe. */
final class UnattendedCrossings implements Crossings {
    private static final int MOST_REMEMBERED = 1000;

    private final Consumer<List<Refusal>> afterProcess;
    private final Set<Refusal> refusals = new LinkedHashSet<>();

    UnattendedCrossings(Consumer<List<Refusal>> afterProcess) {
        this.afterProcess = afterProcess;
    }

    @Override
    public CompletableFuture<Boolean> ask(String host) {
        refuse(SandboxRefusals.host(host));
        return CompletableFuture.completedFuture(false);
    }

    @Override
    public synchronized void refuse(Refusal refusal) {
        if (refusals.size() < MOST_REMEMBERED) {
            refusals.add(refusal);
        }
    }

    @Override
    public boolean attend() {
        return false;
    }

    @Override
    public synchronized void settle() {
        afterProcess.accept(List.copyOf(refusals));
        refusals.clear();
    }
}
