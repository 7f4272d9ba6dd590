package dev.agentbridge.internal.history;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.agentbridge.internal.json.Json;
import dev.agentbridge.internal.record.ValueCodec;
import dev.agentbridge.model.Usage;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Consumer;

/** One line of the usage log: what one attempt consumed. */
record UsageLine(Instant at, String taskId, int attempt, String agent, Duration time, Usage usage) {
    static final String LOG = "usage";

    static UsageLine read(JsonNode json) {
        return new UsageLine(
                ValueCodec.readInstant(json.path("at")),
                json.path("task_id").asText(),
                json.path("attempt").asInt(),
                json.path("agent").asText(),
                ValueCodec.readMillis(json.path("duration_ms")),
                ValueCodec.readUsage(json.path("usage")));
    }

    ObjectNode toJson() {
        return Json.object()
                .put("at", at.toString())
                .put("task_id", taskId)
                .put("attempt", attempt)
                .put("agent", agent)
                .put("duration_ms", time.toMillis())
                .set("usage", ValueCodec.usage(usage));
    }

    /**
     * Passes on each attempt's last line. A crash can make the recovery of a task log an attempt again, but only the tasks that
     * were running then come between the two lines, so no more than the latest lines have to be held back. Not thread-safe.
     */
    static final class LastOfEachAttempt implements Consumer<UsageLine> {
        private static final int MOST_HELD_BACK = 20_000;

        private final Map<String, UsageLine> heldBack = new LinkedHashMap<>();
        private final Consumer<UsageLine> next;

        LastOfEachAttempt(Consumer<UsageLine> next) {
            this.next = next;
        }

        @Override
        public void accept(UsageLine line) {
            heldBack.put(line.taskId() + "/" + line.attempt(), line);
            if (heldBack.size() > MOST_HELD_BACK) {
                Iterator<UsageLine> oldest = heldBack.values().iterator();
                next.accept(oldest.next());
                oldest.remove();
            }
        }

        /** The lines that have not been passed on yet. */
        Collection<UsageLine> heldBack() {
            return heldBack.values();
        }
    }
}
