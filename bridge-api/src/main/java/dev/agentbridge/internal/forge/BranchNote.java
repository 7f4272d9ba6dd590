package dev.agentbridge.internal.forge;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.agentbridge.internal.json.Json;
import dev.agentbridge.internal.store.Format;
import dev.agentbridge.spi.RemoteRepository;
import java.time.Instant;
import java.util.List;
import java.util.Optional;

/**
 * What a branch's hidden history says has been published to it. It only ever keeps something from being done. Immutable.
 *
 * @param tasks their ids, oldest first
 * @param events the links of the events that led to them
 * @param askedAt when the last task began that was told the comments
 * @param state names all that the last push said, so that it is not said again
 */
record BranchNote(List<String> tasks, List<String> events, Instant askedAt, String state) {
    static BranchNote of(RemoteRepository.Branch branch) {
        JsonNode json = branch.note()
                .map(text -> Format.parse("the note of the pull request's hidden ref", text))
                .orElse(Json.object());
        return new BranchNote(
                Json.texts(json.path("tasks")),
                Json.texts(json.path("events")),
                Instant.ofEpochMilli(json.path("asked_at").asLong()),
                json.path("state").asText());
    }

    Optional<String> newest() {
        return tasks.stream().reduce((earlier, later) -> later);
    }

    String write() {
        ObjectNode json = Json.object()
                .put("format", Format.CURRENT)
                .put("asked_at", askedAt.toEpochMilli())
                .put("state", state);
        json.set("tasks", Json.array(tasks));
        return Json.write(json.set("events", Json.array(events)));
    }
}
