package dev.agentbridge.agents.claude;

import com.fasterxml.jackson.databind.JsonNode;
import dev.agentbridge.agents.internal.CallNeeds;
import dev.agentbridge.agents.internal.Json;
import dev.agentbridge.agents.internal.Texts;
import dev.agentbridge.model.Grant;
import dev.agentbridge.model.Refusal;
import java.util.List;

/** Puts Claude Code's tool calls into the bridge's terms. */
final class ToolCalls {
    /** The tool with which the agent asks its user something. No grant could answer it, so it is never a refusal. */
    static final String QUESTION = "AskUserQuestion";

    private ToolCalls() {}

    static String action(String tool) {
        return switch (tool) {
            // Monitor runs a shell command too, under the rules for Bash.
            case "Bash", "Monitor" -> Refusal.COMMAND;
            case "Write", "Edit", "MultiEdit", "NotebookEdit" -> Refusal.EDIT;
            case "Read", "Glob", "Grep" -> Refusal.READ;
            case "WebFetch" -> Refusal.NETWORK;
            default -> Refusal.TOOL;
        };
    }

    /** Describes a tool call as the refusal to report if it is denied. */
    static Refusal of(String tool, JsonNode input) {
        String action = action(tool);
        String target = Texts.bounded(subject(tool, input));
        return Refusal.of(action, target).withNeed(Texts.bounded(tool, 256), List.of(target));
    }

    /** What a call needs, in the words of rules; nothing for a command that is to leave Claude Code's own sandbox. */
    static List<Grant> needs(String tool, JsonNode input) {
        String subject = subject(tool, input);
        return subject.isEmpty() || input.path("dangerouslyDisableSandbox").asBoolean()
                ? List.of()
                : switch (action(tool)) {
                    case Refusal.COMMAND -> List.of(Grant.command(subject));
                    case Refusal.EDIT -> CallNeeds.paths(Grant.EDIT, List.of(subject));
                    case Refusal.READ -> CallNeeds.paths(Grant.READ, List.of(subject));
                    case Refusal.NETWORK -> CallNeeds.address(subject);
                    default -> List.of(Grant.tool(tool));
                };
    }

    /**
     * Adds the path that blocked a command to its refusal, as the second resource. Other refusals are returned
     * unchanged.
     */
    static Refusal withBlockedPath(Refusal call, String path) {
        return call.action().equals(Refusal.COMMAND) && !path.isEmpty()
                ? call.withNeed(call.permission(), List.of(call.target(), Texts.bounded(path)))
                : call;
    }

    /** Only the field that the tool acts on counts, whatever else the model put into the input. */
    private static String subject(String tool, JsonNode input) {
        return switch (action(tool)) {
            case Refusal.COMMAND -> Json.text(input, "command");
            case Refusal.EDIT -> Json.text(input, tool.equals("NotebookEdit") ? "notebook_path" : "file_path");
            case Refusal.READ -> Json.text(input, tool.equals("Read") ? "file_path" : "path");
            case Refusal.NETWORK -> Json.text(input, "url");
            default -> tool;
        };
    }
}
