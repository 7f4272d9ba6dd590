package dev.agentbridge.agents.internal;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.agentbridge.model.Failure;
import dev.agentbridge.spi.AgentChannel;
import dev.agentbridge.spi.AgentResult;
import dev.agentbridge.spi.LineParser;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;

/** The client's side of JSON-RPC with one message to a line. Both sides number their requests, so ids may overlap. */
public abstract class JsonRpcDialogue extends LineParser {
    private static final int METHOD_NOT_FOUND = -32601;

    private record Sent(Consumer<JsonNode> onResult, Consumer<JsonNode> onError) {}

    protected final AgentChannel channel;
    protected final AgentResult.Builder result = AgentResult.builder();
    private final Map<Long, Sent> unanswered = new HashMap<>();
    private long lastId;
    private boolean over;

    protected JsonRpcDialogue(AgentChannel channel) {
        this.channel = channel;
    }

    protected abstract void onNotification(String method, JsonNode params);

    /** Takes a request from the agent, and returns whether it is of a kind that will be answered. */
    protected abstract boolean onRequest(JsonNode id, String method, JsonNode params);

    /** Takes the error that answered one of our requests, which ends the dialogue. */
    protected abstract void onError(JsonNode error);

    /** The parameters of "initialize" that name the client. */
    protected static ObjectNode introduction() {
        return Json.object()
                .set("clientInfo", Json.object().put("name", "agent-bridge").put("version", "1"));
    }

    protected final void request(String method, JsonNode params, Consumer<JsonNode> onResult) {
        request(method, params, onResult, error -> {
            onError(error);
            endDialogue();
        });
    }

    protected final void request(
            String method, JsonNode params, Consumer<JsonNode> onResult, Consumer<JsonNode> onError) {
        unanswered.put(++lastId, new Sent(onResult, onError));
        send(message().put("id", lastId).put("method", method).set("params", params));
    }

    protected final void sendNotification(String method) {
        send(message().put("method", method));
    }

    protected final void respond(JsonNode id, JsonNode answer) {
        send(message().<ObjectNode>set("id", id).set("result", answer));
    }

    /** Ends the dialogue; both kinds of server exit when their input closes. */
    protected final void endDialogue() {
        over = true;
        channel.closeInput();
    }

    protected final void fail(Failure.Cause cause, String message) {
        result.failure(new Failure(cause, Texts.bounded(message)));
        endDialogue();
    }

    @Override
    public final boolean isOver() {
        return over;
    }

    @Override
    protected final void onStdout(Line line) {
        if (over) {
            return;
        }
        JsonNode message = Json.readLine(line, null);
        String method = message.path("method").asText();
        JsonNode id = message.path("id");
        if (method.isEmpty()) {
            Sent sent = id.isIntegralNumber() && (message.has("result") || message.has("error"))
                    ? unanswered.remove(id.asLong())
                    : null;
            if (sent != null && message.hasNonNull("error")) {
                sent.onError().accept(message.get("error"));
            } else if (sent != null) {
                sent.onResult().accept(message.path("result"));
            }
        } else if (!message.hasNonNull("id")) {
            onNotification(method, message.path("params"));
        } else if (!onRequest(id, method, message.path("params"))) {
            send(message()
                    .<ObjectNode>set("id", id)
                    .set("error", Json.object().put("code", METHOD_NOT_FOUND).put("message", "Method not found")));
        }
    }

    private static ObjectNode message() {
        return Json.object().put("jsonrpc", "2.0");
    }

    private void send(JsonNode message) {
        channel.send(Json.write(message));
    }
}
