package dev.agentbridge.internal.record;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.agentbridge.internal.json.Json;
import dev.agentbridge.model.Attempt;
import dev.agentbridge.model.Change;
import dev.agentbridge.model.Failure;
import dev.agentbridge.model.Grant;
import dev.agentbridge.model.GrantOption;
import dev.agentbridge.model.Refusal;
import dev.agentbridge.model.Rule;
import dev.agentbridge.model.TaskRequest;
import dev.agentbridge.model.Usage;
import dev.agentbridge.model.Verification;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The JSON form of each small value. A reader throws a runtime exception when its input is damaged. */
public final class ValueCodec {
    /** Records of the first release hold these grants without their mark. */
    private static final Set<String> WIDE_THOUGH_UNMARKED =
            Set.of("permission:bash", "permission:task", "permission:external_directory");

    private ValueCodec() {}

    static ObjectNode labels(TaskRequest request) {
        ObjectNode json = Json.object();
        request.labels().forEach(json::put);
        return json;
    }

    static ObjectNode failure(Failure failure, boolean retryable) {
        return Json.object()
                .put("cause", Json.name(failure.cause()))
                .put("message", failure.message())
                .put("retryable", retryable);
    }

    static Failure readFailure(JsonNode json) {
        return new Failure(
                Json.constant(Failure.Cause.class, json.path("cause")),
                json.path("message").asText());
    }

    public static ObjectNode refusal(Refusal refusal) {
        return Json.object()
                .put("action", refusal.action())
                .put("target", refusal.target())
                .put("reason", Json.name(refusal.reason()))
                .put("permission", refusal.permission())
                .set("resources", Json.array(refusal.resources()));
    }

    public static Refusal readRefusal(JsonNode json) {
        return Refusal.of(json.required("action").asText(), json.path("target").asText())
                .withReason(Json.constant(Refusal.Reason.class, json.path("reason")))
                .withNeed(json.path("permission").asText(), Json.texts(json.path("resources")));
    }

    static ArrayNode grants(List<Grant> grants) {
        return Json.array(grants.stream().map(Grant::toString).toList());
    }

    static List<Grant> readGrants(JsonNode json) {
        return Json.list(json, grant -> Grant.parse(grant.asText()));
    }

    static ObjectNode option(GrantOption option) {
        return Json.object()
                .put("grant", option.grant().toString())
                .put("wide", option.isWide())
                .put("suggested", option.isSuggested())
                .put("exposes", option.exposes());
    }

    static GrantOption readOption(JsonNode json) {
        String grant = json.required("grant").asText();
        return GrantOption.of(Grant.parse(grant), json.path("exposes").asText())
                .withWide(json.path("wide").asBoolean() || WIDE_THOUGH_UNMARKED.contains(grant))
                .withSuggested(json.path("suggested").asBoolean());
    }

    public static ObjectNode held(HeldRequestRecord held) {
        ObjectNode json = Json.object()
                .put("id", held.id())
                .put("detail", held.detail())
                .put("expires_at", held.expiresAt().toString())
                .put(
                        "allowed",
                        held.answer().map(HeldRequestRecord.Answer::isAllowed).orElse(null));
        held.answer()
                .ifPresent(answer -> json.put("for_run", answer.lastsForRun()).put("reason", answer.reason()));
        json.set("needs", grants(held.needs()));
        json.set(
                "remembers",
                grants(held.rulesToRemember().stream().map(Rule::pattern).toList()));
        json.set("call", refusal(held.call()));
        return json.set("option", option(held.option()));
    }

    public static HeldRequestRecord readHeld(JsonNode json) {
        return new HeldRequestRecord(
                json.required("id").asText(),
                readRefusal(json.path("call")),
                json.path("detail").asText(),
                readOption(json.path("option")),
                readInstant(json.path("expires_at")),
                readGrants(json.path("needs")),
                Json.list(json.path("remembers"), pattern -> Rule.allow(pattern.asText())),
                Optional.ofNullable(nullable(
                        json.path("allowed"),
                        allowed -> new HeldRequestRecord.Answer(
                                allowed.asBoolean(),
                                json.path("for_run").asBoolean(),
                                json.path("reason").asText()))));
    }

    static ObjectNode change(Change change) {
        return Json.object().put("path", change.path()).put("kind", Json.name(change.kind()));
    }

    static Change readChange(JsonNode json) {
        return new Change(json.required("path").asText(), Json.constant(Change.Kind.class, json.path("kind")));
    }

    static ObjectNode verification(Verification verification) {
        return Json.object()
                .put("command", verification.command())
                .put("passed", verification.passed())
                .put("due", verification.isDue())
                .put(
                        "exit_code",
                        verification.exitCode().isPresent()
                                ? Integer.valueOf(verification.exitCode().getAsInt())
                                : null)
                .put("output", verification.output());
    }

    static VerificationRecord readVerification(JsonNode json) {
        return new VerificationRecord(
                json.required("command").asText(),
                json.path("passed").asBoolean(),
                json.hasNonNull("exit_code")
                        ? OptionalInt.of(json.get("exit_code").asInt())
                        : OptionalInt.empty(),
                json.path("output").asText());
    }

    static ObjectNode attempt(Attempt attempt) {
        ObjectNode json = Json.object()
                .put("agent", attempt.agent())
                .put("repair_round", attempt.repairRound())
                .put("duration_ms", attempt.duration().toMillis())
                .put("commit", attempt.commit().orElse(null));
        json.set(
                "failure",
                attempt.failure()
                        .map(failure -> failure(failure, attempt.isRetryable()))
                        .orElse(null));
        return json.set("usage", usage(attempt.usage()));
    }

    static AttemptRecord readAttempt(JsonNode json) {
        return new AttemptRecord(
                json.required("agent").asText(),
                json.path("repair_round").asInt(),
                Optional.ofNullable(nullable(json.path("failure"), ValueCodec::readFailure)),
                json.path("failure").path("retryable").asBoolean(),
                readUsage(json.path("usage")),
                readMillis(json.path("duration_ms")),
                Optional.ofNullable(json.path("commit").textValue()));
    }

    static ObjectNode repair(RepairRound round) {
        return Json.object()
                .put("number", round.number())
                .put("findings", round.findings())
                .put("time_spent_ms", round.timeSpent().toMillis())
                .put(
                        "conversation_id",
                        round.conversation().map(Conversation::id).orElse(null))
                .set(
                        "earlier_usage",
                        usage(round.conversation().map(Conversation::usage).orElse(Usage.NONE)));
    }

    static RepairRound readRepair(JsonNode json) {
        return new RepairRound(
                json.required("number").asInt(),
                json.path("findings").asText(),
                readConversation(json.path("conversation_id"), json.path("earlier_usage")),
                readMillis(json.path("time_spent_ms")));
    }

    static Optional<Conversation> readConversation(JsonNode id, JsonNode usage) {
        return Optional.ofNullable(id.textValue()).map(text -> new Conversation(text, readUsage(usage)));
    }

    public static ObjectNode usage(Usage usage) {
        ObjectNode json =
                Json.object().put("input_tokens", usage.inputTokens()).put("output_tokens", usage.outputTokens());
        usage.costUsd().ifPresent(cost -> json.put("cost_usd", cost));
        return usage.isPartial() ? json.put("partial", true) : json;
    }

    public static Usage readUsage(JsonNode json) {
        Usage tokens = Usage.of(
                json.path("input_tokens").asLong(), json.path("output_tokens").asLong());
        Usage usage = json.hasNonNull("cost_usd")
                ? tokens.withCostUsd(json.get("cost_usd").asDouble())
                : tokens;
        return json.path("partial").asBoolean() ? usage.asPartial() : usage;
    }

    public static Instant readInstant(JsonNode json) {
        return Instant.parse(json.asText());
    }

    public static Duration readMillis(JsonNode json) {
        return Duration.ofMillis(json.asLong());
    }

    static <T> @Nullable T nullable(JsonNode json, Function<JsonNode, T> reader) {
        return json.isNull() || json.isMissingNode() ? null : reader.apply(json);
    }
}
