package dev.agentbridge.internal.submission;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import dev.agentbridge.internal.agent.Agent;
import dev.agentbridge.internal.agent.Agents;
import dev.agentbridge.internal.answer.AnswerSchema;
import dev.agentbridge.internal.config.Config;
import dev.agentbridge.internal.config.ConfigSource;
import dev.agentbridge.internal.config.WorkspaceSettings;
import dev.agentbridge.internal.os.Disk;
import dev.agentbridge.internal.os.Patience;
import dev.agentbridge.internal.os.Platform;
import dev.agentbridge.internal.permission.AdmissionPolicy;
import dev.agentbridge.internal.permission.DecisionGuard;
import dev.agentbridge.internal.prompt.Briefing;
import dev.agentbridge.internal.record.Conversation;
import dev.agentbridge.internal.record.DefaultSandbox;
import dev.agentbridge.internal.record.Origin;
import dev.agentbridge.internal.record.OutputSanitizer;
import dev.agentbridge.internal.record.RerunTerms;
import dev.agentbridge.internal.record.Submission;
import dev.agentbridge.internal.record.TaskRecord;
import dev.agentbridge.internal.record.TaskRecords;
import dev.agentbridge.internal.request.RequestCheck;
import dev.agentbridge.internal.sandbox.Sandboxes;
import dev.agentbridge.internal.workspace.FrozenChanges;
import dev.agentbridge.internal.workspace.Workspaces;
import dev.agentbridge.model.BridgeException;
import dev.agentbridge.model.Decision;
import dev.agentbridge.model.Isolation;
import dev.agentbridge.model.Profile;
import dev.agentbridge.model.TaskRequest;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Clock;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Turns a request into a record that is ready to be queued, or says everything that is wrong with it. Thread-safe. */
public record RequestIntake(
        TaskRecords records,
        ConfigSource configs,
        Agents agents,
        DecisionGuard guard,
        AdmissionPolicy admission,
        Workspaces workspaces,
        FrozenChanges changes,
        Sandboxes sandboxes,
        Patience patience,
        Clock clock) {

    /** The request with its workspace's real path, and the whole id of each task that it names. Only the owner may ask. */
    public TaskRequest locate(TaskRequest asked) {
        guard.admitOwner(Decision.Action.DELEGATE);
        Optional<TaskRecord> earlier = asked.from().map(records::get).map(changes::ensureFrozen);
        List<TaskRecord> joined = asked.after().stream()
                .map(records::get)
                .map(changes::ensureFrozen)
                .toList();
        Platform.requireEncodable(
                "the workspace", asked.workspace().toAbsolutePath().toString());
        List<Path> workspaces = Stream.concat(earlier.stream(), joined.stream())
                .map(task -> task.request().workspace())
                .distinct()
                .toList();
        if (workspaces.size() > 1) {
            throw new BridgeException(
                    BridgeException.Code.INVALID_REQUEST,
                    "the earlier tasks belong to different workspaces, " + workspaces.get(0) + " and "
                            + workspaces.get(1) + "; name tasks of one");
        }
        return asked.toBuilder()
                .workspace(workspaces.isEmpty() ? Platform.real(asked.workspace()) : workspaces.get(0))
                .from(earlier.map(TaskRecord::id).orElse(null))
                .after(joined.stream().map(TaskRecord::id).distinct().toList())
                .build();
    }

    /** The request with all that the workspace's settings add to it, so that it inherits none of that from an earlier task. */
    public TaskRequest withSettings(TaskRequest asked) {
        TaskRequest filled =
                fillIn(asked, Optional.empty(), false, configs.currentFor(asked.workspace()), configs.current());
        return filled.toBuilder().repair(filled.repair().orElse(0)).build();
    }

    /**
     * Takes a request that has been {@linkplain #locate located}.
     *
     * @param cutShort an earlier run of the same request, from whose work this one goes on
     * @param skipsAgent whether the task only merges and verifies what it comes after
     */
    public TaskRecord accept(TaskRequest asked, Optional<TaskRecord> cutShort, boolean skipsAgent) {
        Config config = configs.current();
        Optional<TaskRecord> earlier = asked.from().map(records::get);
        List<TaskRecord> joined = asked.after().stream()
                .map(records::get)
                .map(FrozenChanges::requirePassed)
                .toList();
        Path workspace = asked.workspace();
        WorkspaceSettings settings = configs.currentFor(workspace);
        List<TaskRecord> sources = Stream.of(earlier.stream(), joined.stream(), cutShort.stream())
                .flatMap(tasks -> tasks)
                .toList();
        boolean followsRequired =
                sources.stream().anyMatch(source -> source.request().sandbox().orElse(false));
        TaskRequest completed = fillIn(asked, earlier, followsRequired, settings, config);
        requireValid(completed, config, settings);
        // A command that the shell cannot run as written is refused before the agent has worked.
        completed.verify().ifPresent(Platform.OS::shellCommand);
        admission.requireAdmissible(config, workspace);
        workspaces.check(completed);
        TaskRequest request = pin(completed, earlier.map(FrozenChanges::requireAvailable));
        Optional<DefaultSandbox> onThisMachine = chooseSandbox(request, sources);
        String name = request.agent().orElseGet(() -> agents.defaultName(config, settings));
        List<Agent> members = config.pools().getOrDefault(name, List.of(name)).stream()
                .map(member -> agents.of(requireNonNull(config.profiles().get(member))))
                .toList();
        requireRoomForPrompt(request, members);
        boolean inheritsUntrustedVerify = asked.verify().isEmpty()
                && earlier.filter(task -> task.origin().verifyUntrusted()).isPresent();
        Optional<TaskRecord> continued =
                earlier.filter(before -> request.isContinuing() && hasSameProfile(before, members));
        // A conversation lies on one side of the sandbox, so the agent's side has to be known now.
        Optional<DefaultSandbox> sandbox =
                onThisMachine.map(found -> found.equals(DefaultSandbox.WHOLE) && continued.isPresent()
                        ? sandboxes
                                .place(members.get(0), continued.get(), warning -> {})
                                .sandbox()
                        : found);
        boolean isSandboxed = request.sandbox().orElse(sandbox.equals(Optional.of(DefaultSandbox.WHOLE)));
        Optional<Conversation> conversation =
                continued.filter(before -> before.isSandboxed() == isSandboxed).flatMap(TaskRecord::conversationSoFar);
        Optional<String> kept = cutShort.flatMap(this::keptWork);
        TaskRecord task = new TaskRecord(
                Disk.randomId(),
                clock.instant(),
                new Submission(
                        request,
                        OutputSanitizer.of(config).request(request),
                        members.stream().map(Agent::storableProfile).toList(),
                        config.pools().containsKey(name)),
                new Origin(
                        kept.or(() -> earlier.map(TaskRecord::id)),
                        false,
                        inheritsUntrustedVerify,
                        joined.isEmpty()
                                ? earlier.map(this::briefing).orElse("")
                                : Briefing.after(joined, records::find)),
                RerunTerms.withoutGrant(conversation, skipsAgent));
        sandbox.ifPresent(task::useDefault);
        cutShort.ifPresent(before -> goOnFrom(before, task, kept.isPresent()));
        if (request.isContinuing() && conversation.isEmpty()) {
            task.warn("a new conversation was started, since the earlier task has none here that this agent can resume;"
                    + " that takes the same profile, on the same side of the sandbox");
        }
        task.work().assignTo(name);
        workspaces.worktreeFor(task.id(), request).ifPresent(task.changes()::nameWorktree);

        return task;
    }

    /** The task that holds the work of a run that was cut short. One that never got a worktree left what it was to start from. */
    private Optional<String> keptWork(TaskRecord cutShort) {
        if (cutShort.changes().isDiscarded()) {
            return Optional.empty();
        }
        return Optional.of(changes.ensureFrozen(cutShort))
                .filter(task -> task.changes().isFrozen())
                .or(() -> cutShort.origin()
                        .continues()
                        .filter(id -> !cutShort.request().from().equals(Optional.of(id)))
                        .flatMap(records::find))
                .filter(task -> task.changes().isAvailable())
                .map(TaskRecord::id);
    }

    private static void goOnFrom(TaskRecord cutShort, TaskRecord task, boolean hasItsWork) {
        if (hasItsWork || (cutShort.runsInPlace() && cutShort.work().directory().isPresent())) {
            task.work().resumeWork();
        }
        if (cutShort.needsDecision()) {
            task.warn("this task replaces " + cutShort.id() + ", whose refusals still wait in the queue; dismiss them");
        }
    }

    /** Fixes what could read differently in a re-run. */
    private TaskRequest pin(TaskRequest request, Optional<TaskRecord> earlier) {
        return request.toBuilder()
                .onto(request.onto()
                        .flatMap(name ->
                                earlier.map(task -> workspaces.open(task).resolve(name)))
                        .orElse(null))
                .schema(request.schema().map(AnswerSchema::normalize).orElse(null))
                .build();
    }

    /** A re-run has the request of the task that it replaces, so following the requests names each task once. */
    private String briefing(TaskRecord earlier) {
        return Briefing.of(Stream.concat(
                        Stream.of(earlier),
                        records.before(earlier, task -> task.request().from()))
                .toList());
    }

    /** What was written in a box must not run outside one unless the owner says so for this task. */
    private Optional<DefaultSandbox> chooseSandbox(TaskRequest request, List<TaskRecord> sources) {
        if (!request.sandbox().orElse(sources.stream().anyMatch(TaskRecord::hasSandboxedCommands))) {
            return sandboxes.defaultFor(request, patience);
        }
        sandboxes.requireUsable(request, patience);
        return request.sandbox().isPresent() ? Optional.empty() : Optional.of(DefaultSandbox.WHOLE);
    }

    /** A conversation lies in one profile's files. */
    private static boolean hasSameProfile(TaskRecord earlier, List<Agent> members) {
        Profile before = earlier.submittedProfile();
        return members.stream()
                .map(Agent::profile)
                .allMatch(now -> now.name().equals(before.name()) && now.type().equals(before.type()));
    }

    private static void requireValid(TaskRequest request, Config config, WorkspaceSettings settings) {
        RequestCheck problems = new RequestCheck(request, config.limits());
        if (request.isProving() && (request.verify().isEmpty() || request.isolation() == Isolation.NONE)) {
            problems.add("a proof needs a verify command and a worktree; give the task both, or ask for no proof");
        }
        if (!Files.isDirectory(request.workspace())) {
            problems.add("the workspace " + request.workspace() + " is not a directory; check the path");
        }
        request.agent()
                .or(settings::defaultAgent)
                .flatMap(config::problemWithAgent)
                .ifPresent(problems::add);
        problems.require();
    }

    /** Fills in what a follow-up inherits, and what the request leaves out. */
    private static TaskRequest fillIn(
            TaskRequest asked,
            Optional<TaskRecord> earlier,
            boolean followsRequired,
            WorkspaceSettings settings,
            Config config) {
        Optional<TaskRequest> inherited = earlier.map(TaskRecord::request);
        TaskRequest.Builder request = asked.toBuilder()
                .verify(asked.verify()
                        .or(() -> inherited.flatMap(TaskRequest::verify))
                        .or(settings::verify)
                        .orElse(null))
                .repair(asked.repair()
                        .or(() -> inherited.flatMap(TaskRequest::repair))
                        .or(settings::repair)
                        .orElse(null));
        request.prove(asked.isProving()
                        || inherited.filter(TaskRequest::isProving).isPresent())
                .accept(Stream.concat(asked.accept().stream(), settings.accept().stream())
                        .collect(toSet()));
        if (asked.isContinuing() && asked.agent().isEmpty()) {
            earlier.map(task -> task.submittedProfile().name())
                    .filter(config.profiles()::containsKey)
                    .ifPresent(request::agent);
        }
        if (asked.sandbox().isEmpty() && (settings.sandbox().isRequired() || followsRequired)) {
            request.sandbox(true);
        }
        if (asked.owns().isEmpty()) {
            request.owns(inherited.map(TaskRequest::owns).or(settings::owns).orElse(List.of(".")));
        }
        return request.build();
    }

    private static void requireRoomForPrompt(TaskRequest request, List<Agent> members) {
        long size = RequestCheck.bytes(request);
        int most = members.stream()
                .mapToInt(agent -> agent.adapter().describe().maxRequestBytes())
                .max()
                .orElse(0);
        if (size > most) {
            throw new BridgeException(
                    BridgeException.Code.INVALID_REQUEST,
                    "the request has " + size + " bytes, past the limit of " + most + " that "
                            + members.get(0).profile().type() + " reads whole; shorten it, or choose another agent");
        }
    }
}
