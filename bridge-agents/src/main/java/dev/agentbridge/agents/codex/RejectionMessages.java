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

    /**
     * Matches only at the start of the output, since a command can print these words too, or after "Script error:",
     * which follows a script's own output.
     */
    private static final Pattern REJECTED = Pattern.compile(
            "(?:\\A|\\nScript error:\\n)(?:\\w+ failed[^\\n]*?Rejected\\(|write_stdin rejected: |(?=(?:Command|Tool call) blocked by PreToolUse hook))([^\\n]*)");

    private static final List<String> WANTS_APPROVAL = List.of(
            "approval required by policy",
            "style commands are not permitted",
            "rejected: blocked by policy",
            "due to unacceptable risk");
    private static final List<String> BY_RULE = List.of("` rejected: ", "blocked by PreToolUse hook");
    /**
     * The first two are already reported by the code that reads the approval request. The third is an ordinary failure
     * to start a process.
     */
    private static final List<String> NOT_TO_REPORT =
            List.of("rejected by user", "approval request failed", "Failed to create unified exec process");

    private RejectionMessages() {}

    /** The reason that codex gave, if this output of a tool call is a rejection. */
    static Optional<String> reasonIn(String output) {
        Matcher rejected = REJECTED.matcher(output);
        return !output.startsWith("Chunk ID") && rejected.find() ? Optional.of(rejected.group(1)) : Optional.empty();
    }

    static Optional<Refusal> refusal(String command, String reason) {
        Refusal refusal = Refusal.of(Refusal.COMMAND, command);
        // Skip the quoted command at the start of the reason, since it could contain any of the phrases below.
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
