package dev.agentbridge.cli.review;

import com.fasterxml.jackson.databind.JsonNode;
import dev.agentbridge.model.Task;
import java.util.List;
import java.util.Optional;

/** What the owner has chosen in a confirmation. Immutable. */
record Choices(JsonNode json) {
    boolean flag(String name) {
        return json.path(name).booleanValue();
    }

    String text(String name) {
        return json.path(name).asText();
    }

    List<String> texts(String name) {
        return json.path(name).valueStream().map(JsonNode::asText).toList();
    }

    /** The page can agree to an imported command that it has shown, and can never supply one. */
    Optional<String> agreedVerify(Task task) {
        return flag("agreeToVerify") ? task.untrustedVerify() : Optional.empty();
    }
}
