package dev.agentbridge.agents.testkit;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.agentbridge.internal.json.Json;
import dev.agentbridge.model.Failure;

/** One step of a script in the wire format of the Gemini API. */
final class GeminiReply {
    private GeminiReply() {}

    static boolean isFor(String path) {
        return path.endsWith(":streamGenerateContent") || path.endsWith(":generateContent");
    }

    static ModelReply to(String path, Script.Step step) {
        ObjectNode reply = Json.object();
        ObjectNode part = reply.putArray("candidates")
                .addObject()
                .put("finishReason", "STOP")
                .put("index", 0)
                .putObject("content")
                .put("role", "model")
                .putArray("parts")
                .addObject();
        if (step.kind() == Script.Kind.ANSWER) {
            part.put("text", step.subject());
        } else {
            Script.Step call = step.asCall("run_shell_command", "write_file", "file_path", "content");
            part.putObject("functionCall").put("name", call.subject()).set("args", Json.read(call.content()));
        }
        reply.putObject("usageMetadata")
                .put("promptTokenCount", 100)
                .put("candidatesTokenCount", 20)
                .put("totalTokenCount", 120);
        return path.endsWith(":generateContent")
                ? new ModelReply(200, "application/json", Json.write(reply))
                : new ModelReply(200, "text/event-stream", "data: " + Json.write(reply) + "\n\n");
    }

    static ModelReply failure(Failure.Cause cause) {
        int status = cause == Failure.Cause.QUOTA ? 429 : 400;
        ObjectNode error = Json.object()
                .put("code", status)
                .put("status", "INVALID_ARGUMENT")
                .put("message", "The script failed on purpose.");
        if (cause == Failure.Cause.AUTH) {
            error.put("message", "API key not valid. Please pass a valid API key.");
        } else if (cause == Failure.Cause.QUOTA) {
            error.put("status", "RESOURCE_EXHAUSTED")
                    .put("message", "The daily quota is spent.")
                    .putArray("details")
                    .addObject()
                    .put("@type", "type.googleapis.com/google.rpc.QuotaFailure")
                    .putArray("violations")
                    .addObject()
                    .put("quotaId", "GenerateRequestsPerDayPerProjectPerModel");
        }
        return new ModelReply(
                status, "application/json", Json.write(Json.object().set("error", error)));
    }
}
