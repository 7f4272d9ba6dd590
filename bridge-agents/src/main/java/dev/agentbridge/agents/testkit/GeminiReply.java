package dev.agentbridge.agents.testkit;

import com.fasterxml.jackson.databind.JsonNode;
import dev.agentbridge.agents.internal.Json;
import dev.agentbridge.model.Failure;

/** One step of a script in the wire format of the Gemini API. */
final class GeminiReply {
    private GeminiReply() {}

    static boolean isFor(String path) {
        return path.endsWith(":streamGenerateContent") || path.endsWith(":generateContent");
    }

    static ModelReply to(String path, Script.Step step) {
        Script.Step call = step.asCall("run_shell_command", "write_file", "file_path", "content");
        JsonNode part = step.kind() == Script.Kind.ANSWER
                ? Json.object().put("text", step.subject())
                : ModelReply.json("""
                        {"functionCall": {"name": %s, "args": %s}}""", call.subject(), Json.read(call.content()));
        String reply = Json.write(ModelReply.json("""
                {"candidates": [{"finishReason": "STOP", "index": 0, "content": {"role": "model", "parts": [%s]}}],
                 "usageMetadata": {"promptTokenCount": 100, "candidatesTokenCount": 20, "totalTokenCount": 120}}""", part));
        return path.endsWith(":generateContent")
                ? new ModelReply(200, "application/json", reply)
                : new ModelReply(200, "text/event-stream", "data: " + reply + "\n\n");
    }

    static ModelReply failure(Failure.Cause cause) {
        if (cause == Failure.Cause.QUOTA) {
            return ModelReply.error(429, """
                    {"error": {"code": 429, "status": "RESOURCE_EXHAUSTED", "message": "The daily quota is spent.",
                     "details": [{"@type": "type.googleapis.com/google.rpc.QuotaFailure",
                                  "violations": [{"quotaId": "GenerateRequestsPerDayPerProjectPerModel"}]}]}}""");
        }
        String message = cause == Failure.Cause.AUTH
                ? "API key not valid. Please pass a valid API key."
                : "The script failed on purpose.";
        return ModelReply.error(400, """
                {"error": {"code": 400, "status": "INVALID_ARGUMENT", "message": %s}}""", message);
    }
}
