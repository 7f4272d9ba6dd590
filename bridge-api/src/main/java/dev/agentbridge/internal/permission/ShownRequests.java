package dev.agentbridge.internal.permission;

import dev.agentbridge.internal.os.Disk;
import dev.agentbridge.internal.record.TaskRecords;
import dev.agentbridge.internal.store.StateDirectory;
import dev.agentbridge.model.Approval;
import dev.agentbridge.model.HeldRequest;
import dev.agentbridge.model.Task;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;

/** Remembers, across processes, which waiting request of each task was last shown to the owner. An answer that names no request counts only for that one, or for a task's first, so that a repeated or late answer never lands on a request that nobody has seen. Thread-safe. */
public record ShownRequests(TaskRecords records, StateDirectory state) {

    public void remember(Task shown) {
        Path file = state.shownRequest(shown.id());
        Optional<HeldRequest> held = shown.approval().flatMap(Approval::request);
        try {
            if (held.isPresent()) {
                Disk.directory(Disk.parent(file));
                Files.writeString(file, held.get().id());
            } else if (shown.status().isFinished() && Files.exists(file)) {
                Files.deleteIfExists(file);
            }
        } catch (IOException readOnly) {
            // Then the answer has to name its request.
        }
    }

    /** Whether an answer that names no request can only have meant this one. */
    public boolean isImplied(String taskId, HeldRequest waiting) {
        return Disk.read(state.shownRequest(taskId)).equals(Optional.of(waiting.id())) || !hasHadAnAnswer(taskId);
    }

    private boolean hasHadAnAnswer(String taskId) {
        AtomicBoolean found = new AtomicBoolean();
        records.forEachDecision(decision -> {
            if (decision.requestId().isPresent() && decision.taskId().equals(Optional.of(taskId))) {
                found.set(true);
            }
        });
        return found.get();
    }
}
