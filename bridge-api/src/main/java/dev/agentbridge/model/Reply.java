package dev.agentbridge.model;

import com.fasterxml.jackson.databind.JsonNode;
import dev.agentbridge.internal.json.Json;

/**
 * Why something that a person asked for on a forge was not done. It can be carried as JSON to a job that may write there. Immutable.
 *
 * @param number that of the issue or the pull request
 * @param event the link to what they wrote, which gets one reply at most
 */
public record Reply(int number, String event, String reason) {
    /**
     * Reads what {@link #toJson} wrote, alone or as the field {@code reply} of an object.
     *
     * @throws BridgeException with {@code INVALID_REQUEST} if the text holds no reply
     */
    public static Reply fromJson(String text) {
        JsonNode all = Json.read(text);
        JsonNode json = all.has("reply") ? all.path("reply") : all;
        if (json.path("number").asInt() < 1
                || !json.path("event").isTextual()
                || !json.path("reason").isTextual()) {
            throw new BridgeException(
                    BridgeException.Code.INVALID_REQUEST,
                    "there is no reply in that JSON; give what responding to the event printed");
        }
        return new Reply(
                json.path("number").asInt(),
                json.path("event").asText(),
                json.path("reason").asText());
    }

    /** One line of JSON, in ASCII. */
    public String toJson() {
        return Json.write(
                Json.object().put("number", number).put("event", event).put("reason", reason));
    }
}
