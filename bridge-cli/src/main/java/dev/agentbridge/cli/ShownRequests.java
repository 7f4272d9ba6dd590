package dev.agentbridge.cli;

import dev.agentbridge.AgentBridge;
import dev.agentbridge.model.Approval;
import dev.agentbridge.model.HeldRequest;
import dev.agentbridge.model.Task;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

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

    /** The waiting request's id, if an answer that names none can only have meant it. Otherwise no id, which the queue refuses. */
    String implied(Task task, HeldRequest held) {
        boolean first = bridge.approvals().decisions().stream()
                .noneMatch(decision ->
                        decision.requestId().isPresent() && decision.taskId().equals(Optional.of(task.id())));
        return first || lastShown(task).equals(held.id()) ? held.id() : "";
    }

    private String lastShown(Task task) {
        try {
            return Files.readString(directory.resolve(task.id()));
        } catch (IOException never) {
            return "";
        }
    }
}
