package dev.agentbridge.agents.testkit;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.agentbridge.internal.json.Json;
import dev.agentbridge.model.Failure;
import java.time.Instant;
import java.util.Set;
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
                .map(tool -> tool.path("function").path("name").asText())
                .collect(toSet());
        String stream = path.endsWith("/responses")
                ? responses(step, id)
                : path.endsWith("/chat/completions")
                        ? chat(step, id, tools)
                        : messages(step, id, request.path("model").asText());
        return new ModelReply(200, "text/event-stream", stream);
    }

    private static ModelReply failure(String path, Failure.Cause cause) {
        ObjectNode error =
                Json.object().put("type", "invalid_request_error").put("message", "The script failed on purpose.");
        int status = 400;
        if (cause == Failure.Cause.AUTH) {
            status = 401;
            error.put("type", "authentication_error").put("message", "Incorrect API key provided");
        } else if (cause == Failure.Cause.QUOTA) {
            status = 429;
            error.put(
                            "type",
                            path.endsWith("/responses")
                                    ? "usage_limit_reached"
                                    : path.endsWith("/messages") ? "rate_limit_error" : "FreeUsageLimitError")
                    .put("message", "Free usage limit reached.")
                    .put("plan_type", "plus")
                    .put("resets_at", Instant.now().getEpochSecond() + 3600);
        }
        return new ModelReply(
                status,
                "application/json",
                Json.write(Json.object().put("type", "error").set("error", error)));
    }

    /** OpenAI's Responses API, for codex. */
    private static String responses(Script.Step step, String id) {
        ObjectNode item = Json.object();
        if (step.kind() == Script.Kind.ANSWER) {
            item.put("type", "message")
                    .put("role", "assistant")
                    .put("id", id)
                    .putArray("content")
                    .addObject()
                    .put("type", "output_text")
                    .put("text", step.subject());
        } else if (step.kind() == Script.Kind.CALL) {
            int slash = step.subject().indexOf('/');
            item.put("type", "function_call")
                    .put("call_id", id)
                    .put("name", step.subject().substring(slash + 1))
                    .put("arguments", step.content());
            if (slash > 0) {
                item.put("namespace", step.subject().substring(0, slash));
            }
        } else if (step.kind() == Script.Kind.WRITE) {
            String lines = step.content().lines().map(line -> "+" + line + "\n").collect(joining());
            item.put("type", "custom_tool_call")
                    .put("call_id", id)
                    .put("name", "apply_patch")
                    .put(
                            "input",
                            "*** Begin Patch\n*** Add File: " + step.subject() + "\n" + lines + "*** End Patch\n");
        } else {
            ObjectNode arguments = Json.object().put("cmd", step.subject()).put("yield_time_ms", 30_000);
            if (step.kind() == Script.Kind.ESCALATE) {
                arguments.put("sandbox_permissions", "require_escalated").put("justification", "The script says so.");
            }
            item.put("type", "function_call")
                    .put("call_id", id)
                    .put("name", "exec_command")
                    .put("arguments", Json.write(arguments));
        }
        ObjectNode response = Json.object()
                .put("id", id)
                .set(
                        "usage",
                        Json.object()
                                .put("input_tokens", 100)
                                .put("output_tokens", 20)
                                .put("total_tokens", 120));
        return event("response.output_item.done", Json.object().set("item", item))
                + event("response.completed", Json.object().set("response", response));
    }

    /** Chat Completions, for opencode, Copilot and Qwen, which are told apart by the tools that they offer. */
    private static String chat(Script.Step step, String id, Set<String> tools) {
        ObjectNode delta = Json.object().put("role", "assistant");
        if (step.kind() == Script.Kind.ANSWER) {
            delta.put("content", step.subject());
        } else {
            Script.Step call = asChatCall(step, tools);
            delta.putArray("tool_calls")
                    .addObject()
                    .put("index", 0)
                    .put("id", id)
                    .put("type", "function")
                    .putObject("function")
                    .put("name", call.subject())
                    .put("arguments", call.content());
        }
        ObjectNode last = chunk(Json.object(), step.kind() == Script.Kind.ANSWER ? "stop" : "tool_calls")
                .set(
                        "usage",
                        Json.object()
                                .put("prompt_tokens", 100)
                                .put("completion_tokens", 20)
                                .put("total_tokens", 120));
        return "data: " + Json.write(chunk(delta, null)) + "\n\ndata: " + Json.write(last) + "\n\ndata: [DONE]\n\n";
    }

    private static Script.Step asChatCall(Script.Step step, Set<String> tools) {
        if (tools.contains("run_shell_command")) {
            return step.asCall("run_shell_command", "write_file", "file_path", "content");
        }
        if (tools.contains("read_bash")) {
            Script.Step call = step.asCall("bash", "create", "path", "file_text");
            // Copilot refuses a command that has no description.
            return step.kind() == Script.Kind.CALL || step.kind() == Script.Kind.WRITE
                    ? call
                    : new Script.Step(
                            Script.Kind.CALL,
                            call.subject(),
                            Json.write(
                                    Json.object().put("command", step.subject()).put("description", "A step")));
        }
        return tools.contains("shell")
                ? step.asCall("shell", "write", "path", "content")
                : step.asCall("bash", "write", "filePath", "content");
    }

    private static ObjectNode chunk(ObjectNode delta, @Nullable String finishReason) {
        ObjectNode chunk = Json.object()
                .put("id", "chunk")
                .put("object", "chat.completion.chunk")
                .put("created", 1)
                .put("model", "m");
        chunk.putArray("choices")
                .addObject()
                .put("index", 0)
                .put("finish_reason", finishReason)
                .set("delta", delta);
        return chunk;
    }

    /** Anthropic's Messages API, for Claude Code. */
    private static String messages(Script.Step step, String id, String model) {
        boolean answer = step.kind() == Script.Kind.ANSWER;
        boolean named = step.kind() == Script.Kind.CALL;
        boolean write = step.kind() == Script.Kind.WRITE;
        ObjectNode input = write
                ? Json.object().put("file_path", step.subject()).put("content", step.content())
                : Json.object().put("command", step.subject());
        ObjectNode message = Json.object()
                .put("id", "msg_" + id)
                .put("type", "message")
                .put("role", "assistant")
                .put("model", model)
                .set("content", Json.array());
        message.putObject("usage").put("input_tokens", 100).put("output_tokens", 1);
        ObjectNode block = answer
                ? Json.object().put("type", "text").put("text", "")
                : Json.object()
                        .put("type", "tool_use")
                        .put("id", id)
                        .put("name", named ? step.subject() : write ? "Write" : "Bash")
                        .set("input", Json.object());
        ObjectNode delta = answer
                ? Json.object().put("type", "text_delta").put("text", step.subject())
                : Json.object()
                        .put("type", "input_json_delta")
                        .put("partial_json", named ? step.content() : Json.write(input));
        ObjectNode ending =
                Json.object().set("delta", Json.object().put("stop_reason", answer ? "end_turn" : "tool_use"));
        return event("message_start", Json.object().set("message", message))
                + event("content_block_start", Json.object().put("index", 0).set("content_block", block))
                + event("content_block_delta", Json.object().put("index", 0).set("delta", delta))
                + event("content_block_stop", Json.object().put("index", 0))
                + event("message_delta", ending.set("usage", Json.object().put("output_tokens", 20)))
                + event("message_stop", Json.object());
    }

    private static String event(String type, ObjectNode data) {
        return "event: " + type + "\ndata: " + Json.write(data.put("type", type)) + "\n\n";
    }
}
