package dev.agentbridge.agents.acp;

import com.fasterxml.jackson.databind.JsonNode;
import dev.agentbridge.agents.internal.Texts;
import dev.agentbridge.model.TaskEvent;
import java.util.Optional;
import java.util.function.Consumer;

/**
 * Joins streamed chunks into the model's messages, and separates out the notices and errors of the agent's program. Not
 * thread-safe.
 */
final class MessageAssembler {
    private final Consumer<TaskEvent> events;
    private final StringBuilder pendingText = new StringBuilder();
    private String lastCompleteMessage = "";
    private String messageId = "";
    private String error = "";

    MessageAssembler(Consumer<TaskEvent> events) {
        this.events = events;
    }

    /** Takes a chunk, and returns whether it held words of the model. */
    boolean add(JsonNode chunk, AcpDialect dialect) {
        String text = chunk.path("content").path("text").asText();
        String id = Texts.bounded(chunk.path("messageId").asText(""), 256);
        if (text.isEmpty()) {
            return false;
        }
        // If an agent gives ids to the model's messages, a chunk without an id is a notice from the program.
        AcpDialect.ChunkKind kind =
                id.isEmpty() && !messageId.isEmpty() ? AcpDialect.ChunkKind.NOTICE : dialect.kindOf(text);
        switch (kind) {
            case NOTICE -> notice(text);
            case ERROR -> {
                notice(error);
                error = Texts.bounded(text);
            }
            case REDUNDANT -> {}
            case MODEL -> {
                if (!id.equals(messageId)) {
                    endMessage();
                    messageId = id;
                }
                // After a broken stream the model starts its message again.
                if (chunk.path("_meta").path("reset").asBoolean()) {
                    pendingText.setLength(0);
                }
                Texts.append(pendingText, error);
                Texts.append(pendingText, text);
                error = "";
            }
        }
        return kind == AcpDialect.ChunkKind.MODEL;
    }

    void notice(String text) {
        if (!text.isBlank()) {
            events.accept(new TaskEvent.Warning(Texts.bounded(text.strip())));
        }
    }

    /**
     * Ends the current message because a tool call has begun. The turn went on, so a pending error becomes a warning.
     */
    void interrupt() {
        notice(error);
        error = "";
        endMessage();
    }

    void endMessage() {
        if (hasPendingText()) {
            lastCompleteMessage = pendingText.toString();
            events.accept(new TaskEvent.Message(lastCompleteMessage));
        }
        pendingText.setLength(0);
    }

    /** Whether the model has said anything since its last tool call. */
    boolean hasPendingText() {
        return !pendingText.toString().isBlank();
    }

    String lastMessage() {
        return hasPendingText() ? pendingText.toString() : lastCompleteMessage;
    }

    /** The program's error, if nothing has followed it. */
    Optional<String> error() {
        return error.isEmpty() ? Optional.empty() : Optional.of(error);
    }
}
