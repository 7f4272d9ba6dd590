package dev.agentbridge.internal.record;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.agentbridge.internal.json.Json;
import dev.agentbridge.internal.permission.rules.RuleEntry;
import dev.agentbridge.internal.request.RequestJson;
import dev.agentbridge.model.Approval;
import dev.agentbridge.model.Refusal;
import dev.agentbridge.model.Task;
import java.nio.file.Path;
import java.time.Instant;

/** The task as scripts see it. Fields may be added here, and never renamed or removed. */
final class TaskJson {
    private TaskJson() {}

    static ObjectNode of(Task task) {
        ObjectNode json = Json.object()
                .put("id", task.id())
                .put("title", task.title())
                .put("status", Json.name(task.status()))
                .put("verdict", task.verdict().map(Json::name).orElse(null));
        json.set(
                "failure",
                task.failure()
                        .map(failure -> ValueCodec.failure(failure, task.isRetryable()))
                        .orElse(null));
        json.put("agent", task.agent())
                .put("workspace", task.request().workspace().toString())
                .put("isolation", Json.name(task.request().isolation()))
                .put("sandbox", task.request().sandbox().orElse(false))
                .put("worktree", task.worktree().map(Path::toString).orElse(null))
                .put("response", task.response().orElse(null));
        json.set("answer", task.answer().map(Json::verbatim).orElse(null));
        json.set(
                "refusals",
                Json.array(
                        task.refusals().stream()
                                .map(TaskJson::refusal)
                                .distinct()
                                .toList(),
                        refusal -> refusal));
        json.set("approval", task.approval().map(TaskJson::approval).orElse(null));
        json.put("retry_of", task.retryOf().orElse(null));
        json.set("grants", ValueCodec.grants(task.grants()));
        json.set("changes", Json.array(task.changes(), ValueCodec::change));
        json.set("out_of_scope", Json.array(task.outOfScope()));
        json.set("conflicts", Json.array(task.conflicts()));
        json.set("applied_paths", Json.array(task.appliedPaths()));
        json.set("verify", task.verification().map(ValueCodec::verification).orElse(null));
        json.set(
                "failed_at_apply",
                task.failedAtApply().map(ValueCodec::verification).orElse(null));
        json.set("evidence", Review.write(task.evidence()));
        json.set(
                "concerns",
                Json.array(task.concerns(), concern -> Review.write(concern).put("accepted", concern.isAccepted())));
        json.set("warnings", Json.array(task.warnings()));
        json.set("usage", ValueCodec.usage(task.usage()));
        json.set("attempts", Json.array(task.attempts(), ValueCodec::attempt));
        json.put("key", task.request().key().orElse(null)).set("labels", ValueCodec.labels(task.request()));
        json.put("cancel_reason", task.cancelReason().orElse(null))
                .put(
                        "quota_reset_at",
                        task.quotaResetAt().map(Instant::toString).orElse(null));
        json.set("request", RequestJson.shown(task.request()));
        return json.put("imported", task.isImported())
                .put("untrusted_verify", task.untrustedVerify().orElse(null))
                .put("created_at", task.createdAt().toString())
                .put("started_at", task.startedAt().map(Instant::toString).orElse(null))
                .put("ended_at", task.endedAt().map(Instant::toString).orElse(null))
                .put("applied_at", task.appliedAt().map(Instant::toString).orElse(null))
                .put("applied_branch", task.appliedBranch().orElse(null))
                .put("discarded_at", task.discardedAt().map(Instant::toString).orElse(null));
    }

    private static ObjectNode refusal(Refusal refusal) {
        return Json.object()
                .put("action", refusal.action())
                .put("target", refusal.target())
                .put("suspected", refusal.isSuspected())
                .put("reason", Json.name(refusal.reason()));
    }

    private static ObjectNode approval(Approval approval) {
        ObjectNode json = Json.object()
                .put("state", Json.name(approval.state()))
                .put("rerun_id", approval.rerunId().orElse(null));
        approval.request()
                .ifPresent(held -> json.put("request_id", held.id())
                        .putObject("request")
                        .put("action", held.call().action())
                        .put("target", held.call().target())
                        .put("detail", held.detail())
                        .put("expires_at", held.expiresAt().toString())
                        .<ObjectNode>set(
                                "scopes",
                                Json.array(
                                        held.scopes().stream().map(Json::name).toList()))
                        .set("rules_to_remember", Json.array(held.rulesToRemember(), RuleEntry::write)));
        return json.set(
                "options",
                Json.array(
                        approval.options(),
                        option -> ValueCodec.option(option).put("needs_dir", option.needsDirectory())));
    }
}
