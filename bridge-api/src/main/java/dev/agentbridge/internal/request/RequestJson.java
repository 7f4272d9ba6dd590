package dev.agentbridge.internal.request;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.agentbridge.internal.json.Json;
import dev.agentbridge.model.TaskRequest;
import java.nio.file.Path;
import java.util.Optional;
import java.util.Set;

/** The three JSON forms of a request: the stored one, the one that scripts see, and the one that a key's digest is made of. */
public final class RequestJson {
    /** The fields that scripts and stored digests have even when their option is not set. No new option belongs here. */
    private static final Set<String> ALWAYS_THERE = Set.of(
            "agent",
            "model",
            "include_uncommitted",
            "from",
            "verify",
            "timeout",
            "idle_timeout",
            "wait_for_approval",
            "criteria",
            "owns");

    private RequestJson() {}

    public static ObjectNode stored(TaskRequest request) {
        ObjectNode json = Json.object();
        RequestOptions.ALL.forEach(option -> option.write(request).ifPresent(value -> json.set(option.field(), value)));
        return json;
    }

    /** Throws a runtime exception if the stored form is damaged. */
    public static TaskRequest read(JsonNode stored) {
        TaskRequest.Builder request = TaskRequest.builder(
                        stored.required("text").asText())
                .workspace(Path.of(stored.required("workspace").asText()));
        RequestOptions.ALL.forEach(option -> option.read(stored, request));
        return request.build();
    }

    public static ObjectNode shown(TaskRequest request) {
        return write(request, Option.Showing.SHOWN);
    }

    public static String keyed(TaskRequest request) {
        return Json.write(write(request, Option.Keying.KEYED));
    }

    private static ObjectNode write(TaskRequest request, Enum<?> trait) {
        ObjectNode json = Json.object();
        for (Option<?> option : RequestOptions.ALL) {
            option.write(request)
                    .filter(any -> option.is(trait))
                    .or(() -> Optional.of(option.type().unset()).filter(any -> ALWAYS_THERE.contains(option.name())))
                    .ifPresent(value -> json.set(option.field(), value));
        }
        return json;
    }
}
