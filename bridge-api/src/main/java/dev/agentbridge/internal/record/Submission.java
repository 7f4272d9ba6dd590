package dev.agentbridge.internal.record;

import dev.agentbridge.internal.os.GlobPath;
import dev.agentbridge.model.Profile;
import dev.agentbridge.model.TaskRequest;
import java.io.File;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/**
 * What was asked for. Immutable.
 *
 * @param request the only part of a record that holds unmasked text
 * @param candidates the profiles to try in turn, with their adapter-specific settings as they were at submission
 * @param pooled whether the request named a pool
 */
public record Submission(TaskRequest request, TaskRequest maskedRequest, List<Profile> candidates, boolean pooled) {
    public Submission {
        if (candidates.isEmpty()) {
            throw new IllegalArgumentException("it names no agent");
        }
        candidates = List.copyOf(candidates);
    }

    /** The same submission in a workspace that has moved. Owned paths that name its old place move with it. */
    Submission movedTo(Path workspace) {
        Path old = request.workspace();
        List<String> owns = request.owns().stream()
                .map(owned -> new File(owned).isAbsolute()
                        ? workspace + "/" + GlobPath.resolve(old, owned).from(old)
                        : owned)
                .toList();
        return new Submission(
                request.toBuilder().workspace(workspace).owns(owns).build(),
                maskedRequest.toBuilder().workspace(workspace).owns(owns).build(),
                candidates,
                pooled);
    }

    Submission labelled(Map<String, String> more) {
        TaskRequest.Builder plain = request.toBuilder();
        TaskRequest.Builder masked = maskedRequest.toBuilder();
        more.forEach(plain::label);
        more.forEach(masked::label);
        return new Submission(plain.build(), masked.build(), candidates, pooled);
    }
}
