package dev.agentbridge.cli;

import dev.agentbridge.AgentBridge;
import dev.agentbridge.model.Approval;
import dev.agentbridge.model.BridgeException;
import dev.agentbridge.model.HeldRequest;
import dev.agentbridge.model.Task;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.function.BiConsumer;

/**
 * Remembers which waiting requests a command has printed. An answer that names no request is taken only for one of
 * those, or for a task's first, so that a repeated or late command never answers a request that nobody has seen.
 */
final class ShownRequests {
    private final AgentBridge bridge;
    private final Path directory;

    ShownRequests(AgentBridge bridge) {
        this.bridge = bridge;
        this.directory = bridge.stateDirectory().resolve("shown");
    }

    void remember(List<Task> printed) {
        for (Task task : printed) {
            try {
                Optional<HeldRequest> held = task.approval().flatMap(Approval::request);
                if (held.isPresent()) {
                    Files.writeString(
                            Files.createDirectories(directory).resolve(task.id()),
                            held.get().id());
                } else if (task.status().isFinished() && Files.exists(directory)) {
                    Files.deleteIfExists(directory.resolve(task.id()));
                }
            } catch (IOException readOnly) {
                // Then the answer has to name its request.
            }
        }
    }

    /** The id of the waiting request, if an answer that names none can only have meant it. */
    String implied(Task task, HeldRequest held, Commands commands, BiConsumer<String, String> answer) {
        boolean first = bridge.approvals().decisions().stream()
                .noneMatch(decision ->
                        decision.requestId().isPresent() && decision.taskId().equals(Optional.of(task.id())));
        if (!first && !lastShown(task).equals(held.id())) {
            logAttempt(task, answer);
            throw Stop.refused("the request that waits now (" + TaskText.refusal(held.call())
                    + ") has not been shown yet; read it with \"" + commands.of("show", task) + "\"");
        }
        return held.id();
    }

    /** The queue refuses an answer that names no request, and logs it like any refused attempt. */
    private static void logAttempt(Task task, BiConsumer<String, String> answer) {
        try {
            answer.accept(task.id(), "(none named)");
        } catch (BridgeException refused) {
            if (refused.code() != BridgeException.Code.ALREADY_DECIDED) {
                throw refused;
            }
        }
    }

    private String lastShown(Task task) {
        try {
            return Files.readString(directory.resolve(task.id()));
        } catch (IOException never) {
            return "";
        }
    }
}
