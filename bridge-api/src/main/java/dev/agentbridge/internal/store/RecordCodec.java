package dev.agentbridge.internal.store;

import static dev.agentbridge.internal.store.Values.nullable;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.agentbridge.internal.config.ProfileJson;
import dev.agentbridge.internal.json.Json;
import dev.agentbridge.model.Approval;
import dev.agentbridge.model.BridgeException;
import dev.agentbridge.model.TaskRequest;
import dev.agentbridge.model.TaskStatus;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The stored form of a task, spelled out field by field so that no renaming in the code can change it. */
public final class RecordCodec {
    public static final int FORMAT = 1;

    private RecordCodec() {}

    /** An object that knows which of its fields have been read. */
    private static final class Fields {
        private final JsonNode json;
        private final Map<String, JsonNode> unread = new HashMap<>();

        Fields(JsonNode json) {
            this.json = json;
            json.forEachEntry(unread::put);
            unread.remove("format");
        }

        JsonNode path(String name) {
            unread.remove(name);
            return json.path(name);
        }

        JsonNode required(String name) {
            unread.remove(name);
            return json.required(name);
        }

        Map<String, JsonNode> unread() {
            return Map.copyOf(unread);
        }
    }

    /** Parses any stored document, and refuses one that is damaged or newer than this version. */
    public static JsonNode versioned(String name, String document) {
        JsonNode json = Json.read(document);
        int format = json.path("format").asInt();
        if (format > FORMAT) {
            throw new BridgeException(
                    BridgeException.Code.NEWER_FORMAT,
                    name + " has format " + format + ", and this version reads up to format " + FORMAT
                            + "; upgrade Agent Bridge to use it");
        }
        if (format < 1) {
            throw damaged(name, "it is not JSON with a format version");
        }
        return json;
    }

    public static ObjectNode write(TaskRecord task) {
        ObjectNode json = Json.object()
                .put("format", FORMAT)
                .put("id", task.id)
                .put("sequence", task.sequence)
                .put("status", Json.name(task.status))
                .put("agent", task.agent)
                .put("pooled", task.pooled)
                .put("created_at", task.createdAt.toString())
                .put("started_at", text(task.startedAt))
                .put("ended_at", text(task.endedAt))
                .put("supervisor", task.supervisor)
                .put("launched_by", task.launchedBy)
                .put("cancel_requested", task.cancelRequested)
                .put("response", task.response)
                .put("attempt_started_at", text(task.attemptStartedAt))
                .put("conversation_id", task.conversationId)
                .put("resumed_conversation_id", task.resumedConversationId)
                .put("approval", task.approval == null ? null : Json.name(task.approval))
                .put("rerun_id", task.rerunId)
                .put("retry_of", task.retryOf)
                .put("worktree", task.worktree)
                .put("has_worktree", task.hasWorktree)
                .put("directory", task.directory)
                .put("continues", task.continues)
                .put("frozen", task.frozen)
                .put("unsettled", task.unsettled == null ? null : Json.name(task.unsettled))
                .put("branch", task.branch)
                .put("applied_at", text(task.appliedAt))
                .put("discarded_at", text(task.discardedAt))
                .put("imported", task.imported)
                .put("grants_imported", task.grantsImported)
                .put("verify_untrusted", task.verifyUntrusted);
        json.set("request", Values.request(task.request));
        json.set("masked_request", task.maskedRequest.equals(task.request) ? null : Values.request(task.maskedRequest));
        json.set(
                "candidates",
                Json.array(
                        task.candidates,
                        profile ->
                                Json.object().put("name", profile.name()).set("settings", ProfileJson.write(profile))));
        json.set("failure", task.failure == null ? null : Values.failure(task.failure, task.retryable));
        json.set("refusals", Json.array(task.refusals, Values::refusal));
        json.set("warnings", Json.array(task.warnings));
        json.set("attempts", Json.array(task.attempts, Values::attempt));
        json.set("attempt_usage", Values.usage(task.attemptUsage));
        json.set("earlier_usage", Values.usage(task.earlierUsage));
        json.set("options", Json.array(task.options, Values::option));
        json.set("held", task.held == null ? null : Values.held(task.held));
        json.set("grants", Values.grants(task.grants));
        json.set("granted_so_far", Json.array(task.grantedSoFar, Values::option));
        json.set("changes", Json.array(task.changes, Values::change));
        json.set("out_of_scope", Json.array(task.outOfScope));
        json.setAll(task.laterFields);
        return json.set("verification", task.verification == null ? null : Values.verification(task.verification));
    }

    public static TaskRecord read(String name, JsonNode json) {
        try {
            return read(new Fields(json));
        } catch (RuntimeException e) {
            throw damaged(name, String.valueOf(e.getMessage()));
        }
    }

    private static TaskRecord read(Fields json) {
        TaskRequest request = Values.readRequest(json.required("request"));
        TaskRecord task = new TaskRecord(
                json.required("id").asText(),
                Values.readInstant(json.required("created_at")),
                request,
                requireNonNullElse(nullable(json.path("masked_request"), Values::readRequest), request));
        task.sequence = json.path("sequence").asLong();
        task.status = Json.constant(TaskStatus.class, json.required("status"));
        task.agent = json.path("agent").asText();
        task.pooled = json.path("pooled").asBoolean();
        task.candidates = Json.list(
                json.path("candidates"),
                profile -> ProfileJson.read(profile.required("name").asText(), profile.path("settings")));
        if (task.candidates.isEmpty()) {
            throw new IllegalArgumentException("it names no agent");
        }
        task.failure = nullable(json.path("failure"), Values::readFailure);
        task.retryable = json.path("failure").path("retryable").asBoolean();
        task.startedAt = nullable(json.path("started_at"), Values::readInstant);
        task.endedAt = nullable(json.path("ended_at"), Values::readInstant);
        task.supervisor = json.path("supervisor").asText();
        task.launchedBy = json.path("launched_by").asText();
        task.cancelRequested = json.path("cancel_requested").asBoolean();
        task.response = json.path("response").textValue();
        task.refusals = Json.list(json.path("refusals"), Values::readRefusal);
        task.warnings = Json.texts(json.path("warnings"));
        task.attempts = Json.list(json.path("attempts"), Values::readAttempt);
        task.attemptStartedAt = nullable(json.path("attempt_started_at"), Values::readInstant);
        task.attemptUsage = Values.readUsage(json.path("attempt_usage"));
        task.conversationId = json.path("conversation_id").textValue();
        task.resumedConversationId = json.path("resumed_conversation_id").textValue();
        task.earlierUsage = Values.readUsage(json.path("earlier_usage"));
        task.approval = nullable(json.path("approval"), state -> Json.constant(Approval.State.class, state));
        task.options = Json.list(json.path("options"), Values::readOption);
        task.held = nullable(json.path("held"), Values::readHeld);
        task.rerunId = json.path("rerun_id").textValue();
        task.retryOf = json.path("retry_of").textValue();
        task.grants = Values.readGrants(json.path("grants"));
        task.grantedSoFar = Json.list(json.path("granted_so_far"), Values::readOption);
        task.worktree = json.path("worktree").textValue();
        task.hasWorktree = json.path("has_worktree").asBoolean();
        task.directory = json.path("directory").textValue();
        task.continues = json.path("continues").textValue();
        task.frozen = json.path("frozen").textValue();
        task.changes = Json.list(json.path("changes"), Values::readChange);
        task.outOfScope = Json.texts(json.path("out_of_scope"));
        task.verification = nullable(json.path("verification"), Values::readVerification);
        task.unsettled = nullable(json.path("unsettled"), step -> Json.constant(TaskRecord.Step.class, step));
        task.branch = json.path("branch").textValue();
        task.appliedAt = nullable(json.path("applied_at"), Values::readInstant);
        task.discardedAt = nullable(json.path("discarded_at"), Values::readInstant);
        task.imported = json.path("imported").asBoolean();
        task.grantsImported = json.path("grants_imported").asBoolean();
        task.verifyUntrusted = json.path("verify_untrusted").asBoolean();
        task.laterFields = json.unread();
        return task;
    }

    static BridgeException damaged(String name, String reason) {
        return new BridgeException(
                BridgeException.Code.DAMAGED_RECORD,
                name + " is damaged (" + reason + "); restore it from a backup, or move it away");
    }

    private static @Nullable String text(@Nullable Instant instant) {
        return instant == null ? null : instant.toString();
    }
}
