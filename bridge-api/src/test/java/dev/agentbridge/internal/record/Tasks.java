package dev.agentbridge.internal.record;

import dev.agentbridge.model.Isolation;
import dev.agentbridge.model.Profile;
import dev.agentbridge.model.TaskRequest;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;

/** Records for tests that need no bridge. */
public final class Tasks {
    private Tasks() {}

    public static TaskRecord inPlace(String id, Path workspace) {
        TaskRequest request = TaskRequest.builder("Fix it")
                .workspace(workspace)
                .isolation(Isolation.NONE)
                .build();
        return new TaskRecord(
                id,
                Instant.EPOCH,
                new Submission(request, request, List.of(Profile.of("alpha", "alpha")), false),
                Origin.FRESH,
                RerunTerms.NONE);
    }
}
