package dev.agentbridge.cli;

import static java.util.stream.Collectors.joining;

import dev.agentbridge.model.Approval;
import dev.agentbridge.model.Grant;
import dev.agentbridge.model.GrantOption;
import dev.agentbridge.model.SafeText;
import dev.agentbridge.model.Task;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The commands that the owner can paste. Each is built from quoted words alone.
 *
 * @param config the configuration that this command was given, which the next one needs too
 */
record Commands(@Nullable Path config) {
    private static final int SHORT_ID = 8;

    static String shortId(String id) {
        return id.substring(0, Math.min(id.length(), SHORT_ID));
    }

    String of(String command, Task task, String... more) {
        Stream<String> configuration = config == null ? Stream.of() : Stream.of("--config", config.toString());
        return Stream.of(Stream.of("agent-bridge", command, shortId(task.id())), Stream.of(more), configuration)
                .flatMap(words -> words)
                .map(SafeText::shellWord)
                .collect(joining(" "));
    }

    /** The narrowest approval. Where that would take a choice or a wide grant, the command asks first. */
    Optional<String> approve(Task task, Approval approval) {
        if (approval.request().isPresent()) {
            return Optional.of(of(
                    "approve",
                    task,
                    "--request",
                    approval.request().get().id(),
                    "--grant",
                    Grant.ONCE.toString(),
                    "--yes"));
        }
        List<GrantOption> suggested =
                approval.options().stream().filter(GrantOption::isSuggested).toList();
        Stream<String> grants = suggested.stream()
                .flatMap(option -> Stream.of("--grant", option.grant().toString()));
        boolean narrow = !suggested.isEmpty() && suggested.stream().noneMatch(GrantOption::isWide);
        return approval.options().isEmpty()
                ? Optional.empty()
                : Optional.of(of(
                        "approve",
                        task,
                        Stream.concat(grants, narrow ? Stream.of("--yes") : Stream.of())
                                .toArray(String[]::new)));
    }

    String dismiss(Task task, Approval approval) {
        return approval.request()
                .map(held -> of("dismiss", task, "--request", held.id(), "--yes"))
                .orElseGet(() -> of("dismiss", task, "--yes"));
    }
}
