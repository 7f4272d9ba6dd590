package dev.agentbridge.agents.testkit;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.TextNode;
import dev.agentbridge.agents.internal.Json;
import dev.agentbridge.model.Failure;
import java.time.Instant;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One step of a script in the wire format of the API that was called. */
record ModelReply(int status, String contentType, String body) {

    static ModelReply to(String path, JsonNode request, Script.Step step, String id) {
        if (step.kind() == Script.Kind.FAIL) {
            Failure.Cause cause = Failure.Cause.valueOf(step.subject());
            return GeminiReply.isFor(path) ? GeminiReply.failure(cause) : failure(path, cause);
        }
        if (step.kind() == Script.Kind.RESPOND) {
            return new ModelReply(Integer.parseInt(step.subject()), "application/json", step.content());
        }
        if (GeminiReply.isFor(path)) {
            return GeminiReply.to(path, step);
        }
        Set<String> tools = request.path("tools")
                .valueStream()
                .map(tool -> tool.path("function").path("name").asText(Json.text(tool, "name")))
                .collect(toSet());
        String stream = path.endsWith("/responses")
                ? responses(step, id)
                : path.endsWith("/chat/completions")
                        ? chat(step, id, tools)
                        : messages(step, id, request.path("model").asText(), tools);
        return new ModelReply(200, "text/event-stream", stream);
    }

    /** Fills each {@code %s} of a JSON object's text with a string, a number, a node or null, written as JSON. */
    static ObjectNode json(String template, @Nullable Object... values) {
        Stream<String> written = Stream.of(values)
                .map(value -> value instanceof String text
                        ? Json.write(TextNode.valueOf(text))
                        : value instanceof JsonNode node ? Json.write(node) : String.valueOf(value));
        return (ObjectNode) Json.read(template.formatted(written.toArray()));
    }

    static ModelReply error(int status, String template, Object... values) {
        return new ModelReply(status, "application/json", Json.write(json(template, values)));
    }

    private static ModelReply failure(String path, Failure.Cause cause) {
        String limit = path.endsWith("/responses")
                ? "usage_limit_reached"
                : path.endsWith("/messages") ? "rate_limit_error" : "FreeUsageLimitError";
        return switch (cause) {
            case AUTH -> error(401, """
                    {"type": "error", "error": {"type": "authentication_error", "message": "Incorrect API key provided"}}""");
            case QUOTA -> error(429, """
                    {"type": "error", "error":
                     {"type": %s, "message": "Free usage limit reached.", "plan_type": "plus", "resets_at": %s}}""", limit, Instant.now().getEpochSecond() + 3600);
            default -> error(400, """
                    {"type": "error", "error": {"type": "invalid_request_error", "message": "The script failed on purpose."}}""");
        };
    }

    /** OpenAI's Responses API, for codex. */
    private static String responses(Script.Step step, String id) {
        return event("response.output_item.done", Json.object().set("item", responseItem(step, id)))
                + event("response.completed", json("""
                        {"response": {"id": %s, "usage": {"input_tokens": 100, "output_tokens": 20, "total_tokens": 120}}}""", id));
    }

    private static ObjectNode responseItem(Script.Step step, String id) {
        if (step.kind() == Script.Kind.ANSWER) {
            return json("""
                    {"type": "message", "role": "assistant", "id": %s, "content": [{"type": "output_text", "text": %s}]}""", id, step.subject());
        }
        if (step.kind() == Script.Kind.WRITE) {
            String lines = step.content().lines().map(line -> "+" + line + "\n").collect(joining());
            String patch = "*** Begin Patch\n*** Add File: " + step.subject() + "\n" + lines + "*** End Patch\n";
            return json("""
                    {"type": "custom_tool_call", "call_id": %s, "name": "apply_patch", "input": %s}""", id, patch);
        }
        ObjectNode call = Json.object().put("type", "function_call").put("call_id", id);
        if (step.kind() == Script.Kind.CALL) {
            int slash = step.subject().indexOf('/');
            call.put("name", step.subject().substring(slash + 1)).put("arguments", step.content());
            return slash > 0 ? call.put("namespace", step.subject().substring(0, slash)) : call;
        }
        ObjectNode arguments = Json.object().put("cmd", step.subject()).put("yield_time_ms", 30_000);
        if (step.kind() == Script.Kind.ESCALATE) {
            arguments.put("sandbox_permissions", "require_escalated").put("justification", "The script says so.");
        }
        return call.put("name", "exec_command").put("arguments", Json.write(arguments));
    }

    /** Chat Completions, for opencode, Copilot and Qwen, which are told apart by the tools that they offer. */
    private static String chat(Script.Step step, String id, Set<String> tools) {
        boolean answer = step.kind() == Script.Kind.ANSWER;
        Script.Step call = asChatCall(step, tools);
        ObjectNode delta = answer
                ? Json.object().put("role", "assistant").put("content", step.subject())
                : json("""
                        {"role": "assistant", "tool_calls":
                         [{"index": 0, "id": %s, "type": "function", "function": {"name": %s, "arguments": %s}}]}""", id, call.subject(), call.content());
        ObjectNode last = chunk(Json.object(), answer ? "stop" : "tool_calls");
        last.putObject("usage")
                .put("prompt_tokens", 100)
                .put("completion_tokens", 20)
                .put("total_tokens", 120);
        return "data: " + Json.write(chunk(delta, null)) + "\n\ndata: " + Json.write(last) + "\n\ndata: [DONE]\n\n";
    }

    private static Script.Step asChatCall(Script.Step step, Set<String> tools) {
        if (tools.contains("run_shell_command")) {
            return step.asCall("run_shell_command", "write_file", "file_path", "content");
        }
        if (tools.contains("read_bash")) {
            // Copilot refuses a command that has no description.
            ObjectNode command = Json.object().put("command", step.subject()).put("description", "A step");
            return step.kind() == Script.Kind.CALL || step.kind() == Script.Kind.WRITE
                    ? step.asCall("bash", "create", "path", "file_text")
                    : new Script.Step(Script.Kind.CALL, "bash", Json.write(command));
        }
        return tools.contains("shell")
                ? step.asCall("shell", "write", "path", "content")
                : step.asCall("bash", "write", "filePath", "content");
    }

    private static ObjectNode chunk(ObjectNode delta, @Nullable String finishReason) {
        return json("""
                {"id": "chunk", "object": "chat.completion.chunk", "created": 1, "model": "m",
                 "choices": [{"index": 0, "finish_reason": %s, "delta": %s}]}""", finishReason, delta);
    }

    /** Anthropic's Messages API, for Claude Code, opencode and Copilot. */
    private static String messages(Script.Step step, String id, String model, Set<String> tools) {
        boolean answer = step.kind() == Script.Kind.ANSWER;
        Script.Step call = tools.contains("bash") || tools.contains("shell")
                ? asChatCall(step, tools)
                : step.asCall("Bash", "Write", "file_path", "content");
        ObjectNode start = json("""
                {"message": {"id": %s, "type": "message", "role": "assistant", "model": %s, "content": [],
                 "usage": {"input_tokens": 100, "output_tokens": 1}}}""", "msg_" + id, model);
        ObjectNode block = answer ? Json.object().put("type", "text").put("text", "") : json("""
                        {"type": "tool_use", "id": %s, "name": %s, "input": {}}""", id, call.subject());
        ObjectNode delta = answer
                ? Json.object().put("type", "text_delta").put("text", step.subject())
                : Json.object().put("type", "input_json_delta").put("partial_json", call.content());
        ObjectNode ending = json("""
                {"delta": {"stop_reason": %s}, "usage": {"output_tokens": 20}}""", answer ? "end_turn" : "tool_use");
        return event("message_start", start)
                + event("content_block_start", Json.object().put("index", 0).set("content_block", block))
                + event("content_block_delta", Json.object().put("index", 0).set("delta", delta))
                + event("content_block_stop", Json.object().put("index", 0))
                + event("message_delta", ending)
                + event("message_stop", Json.object());
    }

    private static String event(String type, ObjectNode data) {
        return "event: " + type + "\ndata: " + Json.write(data.put("type", type)) + "\n\n";
    }
}
