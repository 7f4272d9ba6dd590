package dev.agentbridge.internal.core;

import dev.agentbridge.internal.agent.Agent;
import dev.agentbridge.internal.config.Config;
import dev.agentbridge.internal.config.RequestForm;
import dev.agentbridge.internal.store.TaskRecord;
import dev.agentbridge.model.Approval;
import dev.agentbridge.model.BridgeException;
import dev.agentbridge.model.Grant;
import dev.agentbridge.model.GrantOption;
import dev.agentbridge.model.Isolation;
import dev.agentbridge.model.Task;
import dev.agentbridge.model.TaskEvent;
import dev.agentbridge.model.TaskRequest;
import dev.agentbridge.model.Usage;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The owner's decisions about refusals. Each is checked and stored under the store's lock, and so happens once. */
public final class Approvals {
    private final Host host;
    private final Gate gate;
    private final Intake intake;
    private final Workspaces workspaces;
    private final FrozenChanges changes;
    private final Scheduler scheduler;

    Approvals(Host host, Gate gate, Intake intake, Workspaces workspaces, FrozenChanges changes, Scheduler scheduler) {
        this.host = host;
        this.gate = gate;
        this.intake = intake;
        this.workspaces = workspaces;
        this.changes = changes;
        this.scheduler = scheduler;
    }

    public TaskRun approve(
            String id,
            List<Grant> grants,
            boolean continuing,
            @Nullable String verify,
            @Nullable Consumer<TaskEvent> listener) {
        return gate.decide("approve", id, grants, found -> {
            requirePending(found);
            TaskRecord refused = continuing ? changes.reach(found) : changes.locate(found);
            Config config = host.config().current();
            Agent agent = host.configuredAgent(refused.submittedProfile(), config);
            List<GrantOption> given = new GrantRules(host, workspaces, agent, refused, host.patience())
                    .approve(grants.isEmpty() ? defaultGrants(refused) : grants);
            gate.requireAdmissible(config, refused.request.workspace());
            agent.requireExecutable();

            TaskRecord rerun = rerunOf(refused, given, continuing, verify, config);
            return scheduler.enqueue(rerun, listener, () -> {
                TaskRecord now = requirePending(host.records().get(refused.id));
                now.approval = Approval.State.RERUN;
                now.rerunId = rerun.id;
                host.records()
                        .commit(
                                List.of(rerun, now),
                                host.decision("approve", now.id)
                                        .granting(
                                                given.stream()
                                                        .map(GrantOption::grant)
                                                        .toList(),
                                                rerun.id));
            });
        });
    }

    public Task dismiss(String id) {
        return gate.decide(
                "dismiss",
                id,
                List.of(),
                task -> host.records()
                        .update(
                                task.id,
                                now -> requirePending(now).approval = Approval.State.DISMISSED,
                                host.decision("dismiss", task.id))
                        .view());
    }

    public Task answer(String id, String requestId, boolean allow) {
        String action = allow ? "allow" : "decline";
        List<Grant> grants = allow ? List.of(Grant.ONCE) : List.of();
        return gate.decide(
                action,
                id,
                grants,
                found -> host.records().exclusively(() -> {
                    if (requestId.isBlank()) {
                        throw new BridgeException(
                                BridgeException.Code.REQUEST_NOT_NAMED,
                                "the answer names no request of task " + found.id
                                        + ", and the one that waits may not be the one you saw; look at the approvals again");
                    }
                    TaskRecord task = host.records().get(found.id);
                    TaskRecord.Held held = task.waiting()
                            .filter(waiting -> waiting.id().equals(requestId))
                            .orElseThrow(
                                    () -> new BridgeException(
                                            BridgeException.Code.ALREADY_DECIDED,
                                            "request " + requestId + " of task " + task.id
                                                    + " is not waiting, since it was answered, withdrawn or has expired; look at the approvals again"));
                    task.held = held.answered(allow);
                    host.records()
                            .commit(
                                    List.of(task),
                                    host.decision(action, task.id)
                                            .granting(grants, null)
                                            .answering(held.id())
                                            .noting(held.call().toString()));
                    return task.view();
                }));
    }

    private TaskRecord rerunOf(
            TaskRecord refused, List<GrantOption> given, boolean continuing, @Nullable String verify, Config config) {
        TaskRequest request = verify == null
                ? refused.request
                : refused.request.toBuilder().verify(verify).build();
        List<String> problems = RequestForm.problems(request, config.limits());
        if (!problems.isEmpty()) {
            throw new BridgeException(BridgeException.Code.INVALID_REQUEST, problems);
        }
        workspaces.check(request);
        // This process may not know the secrets that the first one masked.
        TaskRequest shown = refused.maskedRequest.toBuilder()
                .verify(verify == null ? refused.maskedRequest.verify().orElse(null) : verify)
                .build();
        TaskRecord rerun = intake.newRecord(request, Intake.masked(shown, config.masker()));
        rerun.retryOf = refused.id;
        rerun.candidates = List.of(refused.submittedProfile());
        rerun.agent = refused.submittedProfile().name();
        rerun.grants = given.stream()
                .map(option -> Offers.moved(option.grant(), refused, rerun))
                .toList();
        rerun.grantedSoFar = Offers.distinct(Stream.concat(refused.grantedSoFar.stream(), given.stream())
                .map(option -> Offers.moved(option, refused, rerun)));
        rerun.grantsImported = refused.imported || refused.grantsImported;
        rerun.verifyUntrusted = refused.verifyUntrusted && verify == null;
        if (rerun.verifyUntrusted) {
            rerun.warn("the imported verify command was not run; give it, or another, when you apply");
        }
        rerun.continues = request.from().orElse(null);
        if (continuing) {
            continueFrom(refused, rerun);
        }
        if (rerun.continues != null) {
            Intake.requireChanges(changes.reach(host.records().get(rerun.continues)));
        }
        return rerun;
    }

    private static void continueFrom(TaskRecord refused, TaskRecord rerun) {
        if (refused.request.isolation() == Isolation.WORKTREE) {
            // A run that never got a worktree hands on the start that it would have had.
            rerun.continues = refused.frozen == null ? refused.continues : refused.id;
        }
        rerun.resumedConversationId =
                refused.conversationId != null ? refused.conversationId : refused.resumedConversationId;
        if (rerun.resumedConversationId == null) {
            rerun.warn("there is no conversation to resume on this machine, so a new one was started");
            return;
        }
        Usage last = refused.attempts.isEmpty()
                ? Usage.NONE
                : refused.attempts.get(refused.attempts.size() - 1).usage();
        rerun.earlierUsage = rerun.resumedConversationId.equals(refused.resumedConversationId)
                ? refused.earlierUsage.plus(last)
                : last;
    }

    private static List<Grant> defaultGrants(TaskRecord refused) {
        List<Grant> defaults =
                refused.view().approval().map(Approval::defaultGrants).orElse(List.of());
        if (defaults.isEmpty()) {
            throw new BridgeException(
                    BridgeException.Code.INVALID_REQUEST,
                    "name what to grant, since no option is narrow enough to be the default; "
                            + GrantRules.describe(refused.options));
        }
        return defaults;
    }

    private static TaskRecord requirePending(TaskRecord task) {
        if (task.approval == Approval.State.PENDING) {
            return task;
        }
        if (!task.status.isFinished()) {
            throw new BridgeException(
                    BridgeException.Code.STILL_ACTIVE,
                    "task " + task.id
                            + (task.waiting().isPresent()
                                    ? " is held on one call, which takes only the grant \"once\"; allow or decline that call"
                                    : " has not ended, and no request of it is waiting; wait for it"));
        }
        String state = task.approval == null
                ? "was refused nothing"
                : task.approval == Approval.State.RERUN
                        ? "was approved already and re-run as " + task.rerunId
                        : "was dismissed already";
        throw new BridgeException(
                BridgeException.Code.ALREADY_DECIDED,
                "task " + task.id + " " + state + "; there is nothing left to decide");
    }
}
