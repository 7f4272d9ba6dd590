package dev.agentbridge.cli;

import static java.util.stream.Collectors.joining;

import dev.agentbridge.model.Approval;
import dev.agentbridge.model.Grant;
import dev.agentbridge.model.HeldRequest;
import dev.agentbridge.model.SafeText;
import dev.agentbridge.model.Task;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The commands that the owner can paste. Every word in them is quoted for the shell.
 *
 * @param config the file that this command was given with {@code --config}, which the pasted one needs too
 */
record Commands(@Nullable Path config) {
    private static final int SHORT_ID = 8;

    static String shortId(String id) {
        return id.substring(0, Math.min(id.length(), SHORT_ID));
    }

    String of(String command, Task task, String... more) {
        return of(command, List.of(task), more);
    }

    String of(String command, List<Task> tasks, String... more) {
        Stream<String> configuration = config == null ? Stream.of() : Stream.of("--config", config.toString());
        return Stream.of(
                        Stream.of("agent-bridge", command),
                        tasks.stream().map(task -> shortId(task.id())),
                        Stream.of(more),
                        configuration)
                .flatMap(words -> words)
                .map(SafeText::wordToPaste)
                .collect(joining(" "));
    }

    String followUp(Task earlier, String... more) {
        return of(
                "delegate",
                List.of(),
                Stream.concat(Stream.of("--from", shortId(earlier.id())), Stream.of(more))
                        .toArray(String[]::new));
    }

    /** The narrowest approval. It never names a wide grant: where only a choice can help, or a grant cannot be quoted, the command asks. */
    Optional<String> approve(List<Task> tasks, Approval approval) {
        if (approval.request().isPresent()) {
            return Optional.of(allow(tasks.get(0), approval.request().get()));
        }
        List<Grant> suggested =
                approval.suggestedGrants().stream().map(Grant::toString).allMatch(SafeText::canBePasted)
                        ? approval.suggestedGrants()
                        : List.of();
        Stream<String> grants = suggested.stream().flatMap(grant -> Stream.of("--grant", grant.toString()));
        return approval.options().isEmpty()
                ? Optional.empty()
                : Optional.of(of(
                        "approve",
                        tasks,
                        Stream.concat(grants, suggested.isEmpty() ? Stream.of() : Stream.of("--yes"))
                                .toArray(String[]::new)));
    }

    /** Allows a waiting call. For a wide one, the command shows the call and asks first. */
    String allow(Task task, HeldRequest held) {
        return held.option().isWide()
                ? of("approve", task, "--request", held.id())
                : of("approve", task, "--request", held.id(), "--grant", Grant.ONCE.toString(), "--yes");
    }

    String dismiss(List<Task> tasks, Approval approval) {
        return approval.request()
                .map(held -> of("dismiss", tasks, "--request", held.id(), "--yes"))
                .orElseGet(() -> of("dismiss", tasks, "--yes"));
    }
}
