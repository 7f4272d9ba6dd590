package dev.agentbridge.agents.claude;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.agentbridge.agents.internal.BoundedMap;
import dev.agentbridge.agents.internal.Json;
import dev.agentbridge.agents.internal.Texts;
import dev.agentbridge.model.Grant;
import dev.agentbridge.model.GrantOption;
import dev.agentbridge.model.Refusal;
import dev.agentbridge.model.Rule;
import dev.agentbridge.model.TaskEvent;
import dev.agentbridge.spi.AgentChannel;
import dev.agentbridge.spi.RunContext;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** The two-way part of a live run: the prompt goes in as a message, and permission requests are held and answered. */
final class ControlProtocol {
    private static final String DENY_HOOK = "standing-rules";
    private static final String REGISTER_HOOK = """
            {"type":"control_request","request_id":"%1$s",\
            "request":{"subtype":"initialize","hooks":{"PreToolUse":[{"hookCallbackIds":["%1$s"]}]}}}""".formatted(DENY_HOOK);

    private final AgentChannel channel;
    private final RunContext run;
    private final BoundedMap<Runnable> withdrawals = new BoundedMap<>();
    private final Set<Integer> heldCalls = new HashSet<>();

    private final boolean asksAboutCommands;

    /** Sends the prompt. The last argument has every command held that is not granted, although the owner's settings allow them all. */
    ControlProtocol(AgentChannel channel, RunContext run, String prompt, boolean asksAboutCommands) {
        this.channel = channel;
        this.run = run;
        this.asksAboutCommands = asksAboutCommands;
        // A hook sees every call, also one that the mode or the owner's own settings would allow unasked.
        if (asksAboutCommands || run.rules().stream().anyMatch(Rule::isDeny)) {
            channel.send(REGISTER_HOOK);
        }
        channel.send(Json.write(Json.object()
                .put("type", "user")
                .set("message", Json.object().put("role", "user").put("content", prompt))));
    }

    void request(JsonNode message) {
        String id = message.path("request_id").asText();
        JsonNode request = message.path("request");
        String subtype = request.path("subtype").asText();
        switch (subtype) {
            case "can_use_tool" -> {
                if (request.path("tool_name").asText().equals(ToolCalls.QUESTION)) {
                    answer(
                            id,
                            denial(
                                    "Nobody can answer questions here. Make a sensible choice, and state it in your answer."));
                } else {
                    hold(id, request);
                }
            }
            case "elicitation" -> {
                warn("an MCP server asked for input, which nobody can give here: " + Json.text(request, "message"));
                answer(id, Json.object().put("action", "decline"));
            }
            // Cancel the dialog: no other client is attached to answer it, so it could stay open for ever.
            case "request_user_dialog" -> {
                warn("Claude Code asked for a dialog, which nobody can see here: " + Json.text(request, "dialog_kind"));
                answer(id, Json.object().put("behavior", "cancelled"));
            }
            case "hook_callback" -> {
                if (request.path("callback_id").asText().equals(DENY_HOOK)) {
                    askIfNeeded(id, request.path("input"));
                } else {
                    fail(id, "the bridge has registered no such hook");
                }
            }
            case "mcp_message" -> fail(id, "the bridge has registered no MCP server");
            default -> {
                warn("Claude Code made a request that the bridge does not know: " + subtype);
                fail(id, "not supported");
            }
        }
    }

    /** Turns a call that a rule may deny, or a command that must be asked about, into a permission request, and leaves every other to Claude Code. */
    private void askIfNeeded(String id, JsonNode call) {
        String tool = call.path("tool_name").asText();
        ObjectNode answer = Json.object();
        Refusal refusal = ToolCalls.of(tool, call.path("tool_input"));
        List<Grant> needs = ToolCalls.needs(tool, call.path("tool_input"));
        boolean lacksGrant = asksAboutCommands
                && refusal.action().equals(Refusal.COMMAND)
                && (needs.isEmpty() || !run.grants().containsAll(needs));
        if (lacksGrant || run.mayBeDenied(refusal, needs)) {
            answer.putObject("hookSpecificOutput")
                    .put("hookEventName", "PreToolUse")
                    .put("permissionDecision", "ask");
        }
        answer(id, answer);
    }

    private void hold(String id, JsonNode request) {
        if (heldCalls.size() < 100_000) {
            heldCalls.add(request.path("tool_use_id").asText().hashCode());
        }
        String tool = request.path("tool_name").asText();
        JsonNode input = request.path("input");
        Refusal call = ToolCalls.withBlockedPath(ToolCalls.of(tool, input), Json.text(request, "blocked_path"));
        GrantOption once = GrantOption.of(Grant.ONCE, "this one call, with all of your user's rights")
                .withSuggested(true);
        List<Grant> needs = ToolCalls.needs(tool, input);
        withdrawals.put(id, channel.hold(call, needs, detail(call, input), once, given -> answer(id, decision(given))));
    }

    void withdraw(JsonNode message) {
        withdrawals.remove(message.path("request_id").asText()).ifPresent(Runnable::run);
    }

    /** Whether this call was held for the owner, in which case the bridge has recorded its outcome already. */
    boolean wasHeld(String toolUseId) {
        return heldCalls.contains(toolUseId.hashCode());
    }

    void finish() {
        channel.closeInput();
    }

    /** No "updatedPermissions" is ever sent, and no "updatedInput": the call runs as the agent made it. */
    private static JsonNode decision(AgentChannel.Answer given) {
        return given.isAllowed()
                ? Json.object().put("behavior", "allow")
                : denial(given.advice().orElse("The owner did not allow this. Stop, and report what you need."));
    }

    private static JsonNode denial(String message) {
        return Json.object().put("behavior", "deny").put("message", message);
    }

    private void warn(String message) {
        channel.emit(new TaskEvent.Warning(Texts.bounded(message)));
    }

    private void answer(String id, JsonNode answer) {
        respond(Json.object().put("subtype", "success").put("request_id", id).set("response", answer));
    }

    private void fail(String id, String error) {
        respond(Json.object().put("subtype", "error").put("request_id", id).put("error", error));
    }

    private void respond(JsonNode response) {
        channel.send(Json.write(Json.object().put("type", "control_response").set("response", response)));
    }

    private static String detail(Refusal call, JsonNode input) {
        if (call.action().equals(Refusal.COMMAND) && input.has("command")) {
            return input.path("command").asText();
        }
        if (!call.action().equals(Refusal.EDIT)) {
            return Json.write(input);
        }
        if (input.has("content")) {
            return "(replaces the whole file)\n"
                    + Texts.diff(call.target(), "", input.path("content").asText());
        }
        return input.has("new_string")
                ? (input.path("replace_all").asBoolean() ? "(at every occurrence)\n" : "")
                        + Texts.diff(
                                call.target(),
                                input.path("old_string").asText(),
                                input.path("new_string").asText())
                : Json.write(input);
    }
}
