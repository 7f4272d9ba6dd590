package dev.agentbridge.agents.codex;

import dev.agentbridge.agents.internal.Texts;
import dev.agentbridge.model.Refusal;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads the errors with which codex turns a call down before it runs. */
final class RejectionMessages {
    /** The permission of a command that runs only when it is approved while codex waits. No grant gives it. */
    static final String LIVE_APPROVAL = "live approval";

    static final String PATCH = "patch rejected: ";
    static final String ESCALATION = "approval policy is Never; reject command";

    /** Anchored, since a command can print these words too. A script's error follows whatever the script printed. */
    private static final Pattern REJECTED = Pattern.compile(
            "(?:\\A|\\nScript error:\\n)(?:\\w+ failed[^\\n]*?Rejected\\(|write_stdin rejected: |(?=(?:Command|Tool call) blocked by PreToolUse hook))([^\\n]*)");

    private static final List<String> WANTS_APPROVAL = List.of(
            "approval required by policy",
            "style commands are not permitted",
            "rejected: blocked by policy",
            "due to unacceptable risk");
    private static final List<String> BY_RULE = List.of("` rejected: ", "blocked by PreToolUse hook");
    /** The first two are recorded where the request is read, and a process that cannot start is an ordinary failure. */
    private static final List<String> NOT_TO_REPORT =
            List.of("rejected by user", "approval request failed", "Failed to create unified exec process");

    private RejectionMessages() {}

    /** What codex said after the word that marks a rejection, if this result of a call is one. */
    static Optional<String> reasonIn(String output) {
        Matcher rejected = REJECTED.matcher(output);
        return !output.startsWith("Chunk ID") && rejected.find() ? Optional.of(rejected.group(1)) : Optional.empty();
    }

    static Optional<Refusal> refusal(String command, String reason) {
        Refusal refusal = Refusal.of(Refusal.COMMAND, command);
        // The reason opens with the command, which may hold any words.
        String words = reason.substring(Math.max(0, reason.lastIndexOf("` rejected: ")));
        if (Texts.containsAny(words, WANTS_APPROVAL)) {
            return Optional.of(refusal.withNeed(LIVE_APPROVAL, List.of()));
        }
        if (Texts.containsAny(words, BY_RULE)) {
            return Optional.of(refusal.withReason(Refusal.Reason.DENIED_BY_RULE));
        }
        return Texts.containsAny(words, NOT_TO_REPORT)
                ? Optional.empty()
                : Optional.of(refusal.withReason(Refusal.Reason.SUSPECTED));
    }
}
