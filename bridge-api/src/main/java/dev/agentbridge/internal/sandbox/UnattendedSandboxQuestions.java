package dev.agentbridge.internal.sandbox;

import dev.agentbridge.model.Refusal;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Function;

/** Answers every crossing at once, where no question can be held. Thread-safe. */
final class UnattendedSandboxQuestions implements SandboxQuestions {
    private static final int MOST_REMEMBERED = 1000;

    private final Function<String, Optional<Refusal>> answers;
    private final Consumer<List<Refusal>> afterProcess;
    private final Map<String, Boolean> answered = new HashMap<>();
    private final Set<Refusal> refusals = new LinkedHashSet<>();

    /** The function gives the refusal of a host, or nothing if it is allowed. */
    UnattendedSandboxQuestions(Function<String, Optional<Refusal>> answers, Consumer<List<Refusal>> afterProcess) {
        this.answers = answers;
        this.afterProcess = afterProcess;
    }

    /** Refuses everything, and tells nobody. */
    static SandboxQuestions silent() {
        return new UnattendedSandboxQuestions(host -> Optional.of(SandboxRefusals.host(host)), refusals -> {});
    }

    @Override
    public synchronized CompletableFuture<Boolean> ask(String host) {
        if (!answered.containsKey(host) && answered.size() < MOST_REMEMBERED) {
            Optional<Refusal> refusal = answers.apply(host);
            refusal.ifPresent(this::refuse);
            answered.put(host, refusal.isEmpty());
        }
        return CompletableFuture.completedFuture(answered.getOrDefault(host, false));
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
    public synchronized List<String> settle(boolean passed) {
        List<Refusal> needless = refusals.stream()
                .filter(refusal -> passed && SandboxRefusals.isOpenHost(refusal))
                .toList();
        needless.forEach(refusals::remove);
        afterProcess.accept(List.copyOf(refusals));
        refusals.clear();
        answered.clear();
        return needless.stream().map(Refusal::target).toList();
    }
}
