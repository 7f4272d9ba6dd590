package dev.agentbridge.cli;

import static java.util.stream.Collectors.joining;

import dev.agentbridge.RuleBook;
import dev.agentbridge.model.Approval;
import dev.agentbridge.model.Grant;
import dev.agentbridge.model.GrantOption;
import dev.agentbridge.model.HeldRequest;
import dev.agentbridge.model.SafeText;
import dev.agentbridge.model.Task;
import java.nio.file.Path;
import java.util.ArrayList;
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

    /**
     * The narrowest approval, which goes on from the tasks' work. It never names a wide grant: where only a choice can help, or a grant
     * cannot be quoted, the command asks.
     */
    Optional<String> approve(List<Task> tasks, Approval approval) {
        if (approval.request().isPresent()) {
            return Optional.of(allow(tasks.get(0), approval.request().get()));
        }
        List<Grant> named = namedGrants(approval);
        List<String> words = new ArrayList<>();
        named.forEach(grant -> words.addAll(List.of("--grant", grant.toString())));
        if (tasks.stream().anyMatch(Commands::hasWorkToContinue)) {
            words.add("--continue");
        }
        if (!named.isEmpty()) {
            words.add("--yes");
        }
        return approval.options().isEmpty()
                ? Optional.empty()
                : Optional.of(of("approve", tasks, words.toArray(String[]::new)));
    }

    /** Whether {@code --remember} can be added to the command of {@link #approve}. */
    static boolean canRemember(List<Task> tasks, Approval approval) {
        if (approval.request().isPresent()) {
            return approval.request().get().scopes().contains(HeldRequest.Scope.ALWAYS);
        }
        List<Grant> named = namedGrants(approval);
        List<Grant> lasting = approval.options().stream()
                .filter(option -> tasks.stream().allMatch(task -> RuleBook.canExpress(task, option)))
                .map(GrantOption::grant)
                .toList();
        return !lasting.isEmpty() && lasting.containsAll(named);
    }

    private static List<Grant> namedGrants(Approval approval) {
        List<Grant> suggested = approval.suggestedGrants();
        return suggested.stream().map(Grant::toString).allMatch(SafeText::canBePasted) ? suggested : List.of();
    }

    private static boolean hasWorkToContinue(Task task) {
        return task.discardedAt().isEmpty()
                && (task.hasUnappliedWork() || !task.changes().isEmpty());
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
