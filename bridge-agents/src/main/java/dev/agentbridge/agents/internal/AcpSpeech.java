package dev.agentbridge.agents.internal;

import com.fasterxml.jackson.databind.JsonNode;
import dev.agentbridge.model.TaskEvent;
import java.util.Optional;
import java.util.function.Consumer;

/** Puts chunks together into the model's messages, and keeps the program's own notices and errors out. Not thread-safe. */
final class AcpSpeech {
    private final Consumer<TaskEvent> events;
    private final StringBuilder saying = new StringBuilder();
    private String said = "";
    private String messageId = "";
    private String error = "";

    AcpSpeech(Consumer<TaskEvent> events) {
        this.events = events;
    }

    /** Takes a chunk, and returns whether it held words of the model. */
    boolean add(JsonNode chunk, AcpDialect dialect) {
        String text = chunk.path("content").path("text").asText();
        String id = Texts.bounded(chunk.path("messageId").asText(""), 256);
        if (text.isEmpty()) {
            return false;
        }
        // An agent that numbers the model's messages leaves its own remarks without a number.
        AcpDialect.Voice voice = id.isEmpty() && !messageId.isEmpty() ? AcpDialect.Voice.NOTICE : dialect.voiceOf(text);
        switch (voice) {
            case NOTICE -> notice(text);
            case ERROR -> {
                notice(error);
                error = Texts.bounded(text);
            }
            case CHATTER -> {}
            case MODEL -> {
                if (!id.equals(messageId)) {
                    endMessage();
                    messageId = id;
                }
                // After a broken stream the model starts its message again.
                if (chunk.path("_meta").path("reset").asBoolean()) {
                    saying.setLength(0);
                }
                Texts.append(saying, error);
                Texts.append(saying, text);
                error = "";
            }
        }
        return voice == AcpDialect.Voice.MODEL;
    }

    void notice(String text) {
        if (!text.isBlank()) {
            events.accept(new TaskEvent.Warning(Texts.bounded(text.strip())));
        }
    }

    /** Ends the message at a tool call. An error that the turn has outlived is only worth a warning. */
    void interrupt() {
        notice(error);
        error = "";
        endMessage();
    }

    void endMessage() {
        if (isSpeaking()) {
            said = saying.toString();
            events.accept(new TaskEvent.Message(said));
        }
        saying.setLength(0);
    }

    /** Whether the model has said anything since its last tool call. */
    boolean isSpeaking() {
        return !saying.toString().isBlank();
    }

    String lastMessage() {
        return isSpeaking() ? saying.toString() : said;
    }

    /** The program's error, if nothing has followed it. */
    Optional<String> error() {
        return error.isEmpty() ? Optional.empty() : Optional.of(error);
    }
}
