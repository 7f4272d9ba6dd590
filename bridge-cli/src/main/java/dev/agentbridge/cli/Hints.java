package dev.agentbridge.cli;

import java.util.List;
import java.util.Map;

/** Adds to the library's advice the flags that follow it. The library serves programs too, so its messages name none. */
final class Hints {
    private static final List<Map.Entry<String, String>> FLAG_BY_PHRASE = List.of(
            Map.entry("run it in place", "--isolation none"),
            Map.entry("include the uncommitted edits", "--include-uncommitted"),
            Map.entry("a follow-up task", "delegate --from"),
            Map.entry("wait for approval", "--wait-for-approval"),
            Map.entry("run without the sandbox", "--no-sandbox"),
            Map.entry("your own verify command", "--verify"));

    private Hints() {}

    static String addTo(String message) {
        List<String> flags = FLAG_BY_PHRASE.stream()
                .filter(hint -> message.contains(hint.getKey()))
                .map(Map.Entry::getValue)
                .toList();
        return flags.isEmpty() ? message : message + " (" + String.join(", ", flags) + ")";
    }
}
