package dev.agentbridge.internal.config;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.agentbridge.internal.json.Json;
import dev.agentbridge.model.Profile;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;

/** A profile's settings as JSON, in the configuration and in task records alike. */
public final class ProfileJson {
    private ProfileJson() {}

    public static ObjectNode write(Profile profile) {
        ObjectNode json = Json.object().put("type", profile.type());
        new TreeMap<>(profile.settings()).forEach((key, value) -> {
            if (value instanceof Boolean flag) {
                json.put(key, flag);
            } else if (value instanceof String text) {
                json.put(key, text);
            } else if (value instanceof List) {
                json.set(key, Json.array(profile.list(key)));
            } else {
                profile.table(key).forEach(json.putObject(key)::put);
            }
        });
        return json;
    }

    public static Profile read(String name, JsonNode json) {
        Profile profile = Profile.of(name, json.path("type").asText());
        for (Map.Entry<String, JsonNode> setting : json.properties()) {
            profile = setting.getKey().equals("type") ? profile : with(profile, setting.getKey(), setting.getValue());
        }
        return profile;
    }

    /** The profile with this value added, or unchanged when no setting can have such a value. */
    static Profile with(Profile profile, String key, JsonNode value) {
        return switch (value.getNodeType()) {
            case BOOLEAN -> profile.with(key, value.asBoolean());
            case STRING -> profile.with(key, value.asText());
            case ARRAY -> profile.with(key, Json.texts(value));
            case OBJECT ->
                profile.with(
                        key,
                        value.propertyStream()
                                .collect(Collectors.toMap(
                                        Map.Entry::getKey,
                                        entry -> entry.getValue().asText())));
            default -> profile;
        };
    }
}
