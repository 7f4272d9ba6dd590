package dev.agentbridge.internal.permission.held;

import dev.agentbridge.internal.sandbox.SandboxQuestions;
import dev.agentbridge.internal.sandbox.SandboxRefusals;
import dev.agentbridge.model.Grant;
import dev.agentbridge.model.GrantOption;
import dev.agentbridge.model.Refusal;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Brings what a running task's processes try outside their sandbox to the owner, in the same way as an agent's own requests. */
public final class HeldSandboxQuestions implements SandboxQuestions {
    private static final int MOST_HOSTS = 1000;

    private final HoldingTask task;
    private final HeldCalls calls;
    private final Map<String, CompletableFuture<Boolean>> answers = new HashMap<>();
    private final List<Refusal> asked = new ArrayList<>();
    private boolean verifying;

    public HeldSandboxQuestions(HoldingTask task, HeldCalls calls) {
        this.task = task;
        this.calls = calls;
    }

    /** Starts an agent's attempt, which collects its own refusals. Nothing that one member of a pool was refused may be offered to the next. */
    public synchronized void beginTurn() {
        verifying = false;
        asked.clear();
        calls.forgetRefusals();
        forgetUnanswered();
    }

    /** Marks the refusals from now on as the verify command's, whose cure needs no agent. */
    public synchronized void beginVerify() {
        verifying = true;
        asked.clear();
        forgetUnanswered();
    }

    @Override
    public synchronized CompletableFuture<Boolean> ask(String host) {
        CompletableFuture<Boolean> known = answers.get(host);
        if (known != null) {
            return known;
        }
        if (answers.size() >= MOST_HOSTS) {
            return CompletableFuture.completedFuture(false);
        }
        CompletableFuture<Boolean> answer = new CompletableFuture<>();
        answers.put(host, answer);
        Refusal refusal = inPhase(SandboxRefusals.host(host));
        asked.add(refusal);
        calls.add(
                refusal,
                List.of(Grant.host(host)),
                host,
                GrantOption.of(Grant.ONCE, "connections to exactly this host, on any port, until this run ends"),
                given -> answer.complete(given.isAllowed()));
        return answer;
    }

    @Override
    public synchronized void refuse(Refusal refusal) {
        calls.refuse(inPhase(refusal));
    }

    @Override
    public boolean attend() {
        return !calls.isIdle()
                && calls.advance(task.readStored().approval().held()).isPresent();
    }

    @Override
    public List<String> settle(boolean passed) {
        calls.refuseOpenCalls();
        List<Refusal> needless = takeAskedByCommand().stream()
                .filter(refusal -> passed && calls.withdrawRefusal(refusal))
                .toList();
        if (calls.takeUnsaved() || !needless.isEmpty()) {
            task.change(task.sanitizer()
                    .recordRefusals(Stream.concat(task.record().work().refusals().stream(), calls.notAllowed().stream())
                            .filter(refusal -> !needless.contains(refusal))
                            .toList()));
        }
        return needless.stream().map(Refusal::target).toList();
    }

    /** Whatever runs after a setup command may need the same host, and must then ask for it again. */
    private synchronized List<Refusal> takeAskedByCommand() {
        List<Refusal> taken = List.copyOf(asked);
        asked.clear();
        if (!verifying) {
            forgetUnanswered();
        }
        return taken;
    }

    private Refusal inPhase(Refusal refusal) {
        return verifying ? SandboxRefusals.inVerify(refusal) : refusal;
    }

    /** An answer lasts for the whole run. A host that nobody answered for is a refusal again in each part of it. */
    private void forgetUnanswered() {
        Set<String> declined = calls.notAllowed().stream()
                .filter(Refusal::isAnswered)
                .map(Refusal::target)
                .collect(Collectors.toSet());
        answers.entrySet().removeIf(host -> !host.getValue().getNow(false) && !declined.contains(host.getKey()));
    }
}
