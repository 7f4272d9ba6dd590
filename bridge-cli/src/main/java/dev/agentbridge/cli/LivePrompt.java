package dev.agentbridge.cli;

import static java.util.stream.Collectors.joining;

import dev.agentbridge.ApprovalHandler;
import dev.agentbridge.ApprovalQueue;
import dev.agentbridge.model.BridgeException;
import dev.agentbridge.model.HeldRequest;
import dev.agentbridge.model.SafeText;
import dev.agentbridge.model.Task;
import java.util.Optional;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;

/** Asks the owner on the terminal about each held request, one at a time. It answers through the queue, so that the log names the owner. Thread-safe. */
final class LivePrompt implements ApprovalHandler {
    private final Terminal terminal;
    private final Supplier<TaskText> text;
    private final Supplier<ApprovalQueue> queue;
    private final ReentrantLock turn = new ReentrantLock(true);

    LivePrompt(Terminal terminal, Supplier<TaskText> text, Supplier<ApprovalQueue> queue) {
        this.terminal = terminal;
        this.text = text;
        this.queue = queue;
    }

    /** The question, after the rules that "always" would store. */
    static String question(HeldRequest request) {
        return remembered(request) + "Allow this one call? "
                + request.scopes().stream()
                        .map(scope -> switch (scope) {
                            case ONCE -> "[y] once, ";
                            case RUN -> "[r] for this run, ";
                            case ALWAYS -> "[a] always in this repository, ";
                        })
                        .collect(joining())
                + "[n] no: ";
    }

    static String remembered(HeldRequest request) {
        return request.rulesToRemember().stream()
                .map(rule -> "  \"Always\" remembers: " + SafeText.line(rule.toString()) + "\n")
                .collect(joining());
    }

    /** The scope that an answer stands for, if it is a yes that the request takes. */
    static Optional<HeldRequest.Scope> scopeOf(String answer, HeldRequest request) {
        return request.scopes().stream()
                .filter(scope -> answer.matches(
                        switch (scope) {
                            case ONCE -> "(?i)y|yes|o|once";
                            case RUN -> "(?i)r|run";
                            case ALWAYS -> "(?i)a|always";
                        }))
                .findFirst();
    }

    @Override
    public Answer decide(Task task, HeldRequest request) throws InterruptedException {
        turn.lockInterruptibly();
        try {
            task.approval()
                    .ifPresent(approval -> terminal.note("\n" + text.get().card(task, approval)));
            while (!answer(task, request, terminal.askUntilInterrupted(question(request)))) {
                terminal.note("Type one of the letters. A reason for the agent may follow the n.");
            }
        } catch (InterruptedException settled) {
            terminal.note("That request is no longer waiting.");
            throw settled;
        } finally {
            turn.unlock();
        }
        return Answer.LEAVE_TO_QUEUE;
    }

    /** Returns whether there is nothing left to ask. */
    private boolean answer(Task task, HeldRequest request, String typed) {
        String[] words = typed.split("[\\s,:]+", 2);
        Optional<HeldRequest.Scope> scope = scopeOf(typed, request);
        try {
            if (words[0].matches("(?i)no?")) {
                queue.get().decline(task.id(), request.id(), words.length > 1 ? words[1] : "");
                return true;
            }
            scope.ifPresent(given -> queue.get().allow(task.id(), request.id(), given));
            return scope.isPresent();
        } catch (BridgeException e) {
            terminal.note("agent-bridge: " + SafeText.line(e.getMessage()));
            return e.code() == BridgeException.Code.ALREADY_DECIDED;
        }
    }
}
