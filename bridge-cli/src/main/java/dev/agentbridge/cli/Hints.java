package dev.agentbridge.cli;

import dev.agentbridge.model.Task;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Adds to the library's advice the flags that follow it. The library serves programs too, so its messages name none. */
final class Hints {
    private static final List<Map.Entry<String, String>> FLAG_BY_PHRASE = List.of(
            Map.entry("run it in place", "--isolation none"),
            Map.entry("include the uncommitted edits", "--include-uncommitted"),
            Map.entry("a follow-up task", "delegate --from"),
            Map.entry("name the earlier task", "--from"),
            Map.entry("leave them out", "apply --exclude"),
            Map.entry("a message needs a commit", "--commit, --branch"),
            Map.entry("move them to its new place", "rules move FOLDER, rules forget FOLDER"),
            Map.entry("wait for approval", "--wait-for-approval"),
            Map.entry("run without the sandbox", "--no-sandbox"),
            Map.entry("your own verify command", "--verify"));

    private Hints() {}

    /** Only a message's first line is the library's own. Any others quote a command's output. */
    static String addTo(String message) {
        return withHints(message, FLAG_BY_PHRASE.stream());
    }

    /** Like {@link #addTo(String)}, with the whole command where the advice is about this task. */
    static String addTo(String message, Task task, Commands commands) {
        return withHints(
                message,
                Stream.concat(
                        FLAG_BY_PHRASE.stream(),
                        Stream.of(Map.entry("merge the task onto HEAD", commands.followUp(task, "--onto", "HEAD")))));
    }

    private static String withHints(String message, Stream<Map.Entry<String, String>> hintByPhrase) {
        String first = message.split("\n", 2)[0];
        List<String> hints = hintByPhrase
                .filter(hint -> first.contains(hint.getKey()))
                .map(Map.Entry::getValue)
                .toList();
        return hints.isEmpty()
                ? message
                : first + " (" + String.join(", ", hints) + ")" + message.substring(first.length());
    }
}
