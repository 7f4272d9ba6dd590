package dev.agentbridge.agents.acp;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.agentbridge.agents.internal.Json;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** The modes and models that a session offers, as configuration options or in the protocol's older fields. */
record SessionChoices(JsonNode opened) {
    private static final String STANDARD_MODE = "https://agentclientprotocol.com/protocol/session-modes#";
    private static final List<String> ASKING_MODES = List.of("default", STANDARD_MODE + "agent");
    private static final List<String> READ_ONLY_MODES = List.of("plan", STANDARD_MODE + "plan");

    /** A request that makes a choice. Its parameters lack the session's id. */
    record Change(String method, ObjectNode params) {}

    /**
     * The request that switches to the mode in which the agent asks for permission. Empty if there is no such mode, or
     * if the session is already in it or is read-only.
     */
    Optional<Change> askingMode() {
        if (startsAsking()) {
            return Optional.empty();
        }
        return Stream.concat(
                        option("mode").stream().flatMap(SessionChoices::values).map(mode -> mode.path("value")),
                        opened.path("modes")
                                .path("availableModes")
                                .valueStream()
                                .map(mode -> mode.path("id")))
                .map(JsonNode::asText)
                .filter(ASKING_MODES::contains)
                .findFirst()
                .map(this::mode);
    }

    /** Whether the session opened in the mode that asks, or in a read-only one. */
    boolean startsAsking() {
        String current = option("mode")
                .map(option -> option.path("currentValue"))
                .orElse(opened.path("modes").path("currentModeId"))
                .asText();
        return ASKING_MODES.contains(current) || READ_ONLY_MODES.contains(current);
    }

    Change mode(String mode) {
        return option("mode")
                .filter(option -> !opened.hasNonNull("modes"))
                .map(option -> set(option, mode))
                .orElse(new Change("session/set_mode", Json.object().put("modeId", mode)));
    }

    /** The change to a model, given by its id or by its name; empty if the agent offers no choice. */
    Optional<Change> model(String model) {
        Optional<JsonNode> option = option("model");
        if (option.isPresent()) {
            return Optional.of(
                    set(option.get(), idOf(model, values(option.get()).toList(), "value")));
        }
        List<JsonNode> listed =
                opened.path("models").path("availableModels").valueStream().toList();
        return opened.hasNonNull("models")
                ? Optional.of(
                        new Change("session/set_model", Json.object().put("modelId", idOf(model, listed, "modelId"))))
                : Optional.empty();
    }

    /** The change to a reasoning effort; empty if the session's model offers no choice. */
    Optional<Change> effort(String effort) {
        return option("thought_level")
                .map(option -> set(option, idOf(effort, values(option).toList(), "value")));
    }

    private Optional<JsonNode> option(String category) {
        return opened.path("configOptions")
                .valueStream()
                .filter(option -> option.path("category").asText().equals(category))
                .findFirst();
    }

    /** The values of an option, which may come in groups. */
    private static Stream<JsonNode> values(JsonNode option) {
        return option.path("options")
                .valueStream()
                .flatMap(entry -> entry.has("options") ? entry.path("options").valueStream() : Stream.of(entry));
    }

    /** A model that is not listed is passed on as it is, since agents accept aliases and refuse what they do not know. */
    private static String idOf(String model, List<JsonNode> listed, String idField) {
        return Stream.of(idField, "name")
                .flatMap(field -> listed.stream()
                        .filter(entry -> entry.path(field).asText().equals(model)))
                .map(entry -> entry.path(idField).asText())
                .findFirst()
                .orElse(model);
    }

    private static Change set(JsonNode option, String value) {
        return new Change(
                "session/set_config_option",
                Json.object().put("configId", option.path("id").asText()).put("value", value));
    }
}
