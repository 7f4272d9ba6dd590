package dev.agentbridge.internal.sandbox;

import dev.agentbridge.internal.agent.Agent;
import dev.agentbridge.internal.agent.Agents;
import dev.agentbridge.internal.agent.TaskRunContext;
import dev.agentbridge.internal.config.ConfigSource;
import dev.agentbridge.internal.config.WorkspaceSettings;
import dev.agentbridge.internal.os.Patience;
import dev.agentbridge.internal.os.Platform;
import dev.agentbridge.internal.os.Trash;
import dev.agentbridge.internal.process.ProcessLauncher;
import dev.agentbridge.internal.process.ProcessSpec;
import dev.agentbridge.internal.process.ProcessStarter;
import dev.agentbridge.internal.process.ToolRunner;
import dev.agentbridge.internal.record.DefaultSandbox;
import dev.agentbridge.internal.record.Origin;
import dev.agentbridge.internal.record.RerunTerms;
import dev.agentbridge.internal.record.Submission;
import dev.agentbridge.internal.record.TaskRecord;
import dev.agentbridge.internal.store.StateDirectory;
import dev.agentbridge.model.BridgeException;
import dev.agentbridge.model.Isolation;
import dev.agentbridge.model.KeyPlace;
import dev.agentbridge.model.Remedy;
import dev.agentbridge.model.SandboxStatus;
import dev.agentbridge.model.TaskRequest;
import dev.agentbridge.spi.Login;
import dev.agentbridge.spi.SandboxNeeds;
import dev.agentbridge.spi.SandboxProvider;
import dev.agentbridge.spi.Supervision;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;

/** Starts a task's processes, each in a new box if the task is sandboxed, and directly if it is not. Thread-safe. */
public record Sandboxes(
        Supplier<Optional<SandboxProvider>> provider,
        SandboxStore store,
        StateDirectory state,
        ConfigSource configs,
        Map<String, String> environment,
        ProcessLauncher launcher,
        Executor executor) {
    private static final Duration TOOL_LIMIT = Duration.ofMinutes(1);

    /** What an adapter is told about a run, and what starts its agent. */
    public record AgentRun(TaskRunContext context, ProcessStarter starter) {}

    /** Where an agent runs by default, and what it needs there. */
    public record Placement(DefaultSandbox sandbox, SandboxNeeds needs) {}

    private record Status(boolean isEnabled, Optional<String> description, Optional<String> problem)
            implements SandboxStatus {}

    public SandboxStatus status(Path directory, Patience patience) {
        boolean enabled =
                configs.currentFor(Platform.real(directory)).sandbox().enabled().orElse(true);
        try {
            return new Status(enabled, Optional.of(check(patience)), Optional.empty());
        } catch (BridgeException e) {
            if (e.code() == BridgeException.Code.CANCELED) {
                throw e;
            }
            return new Status(enabled, Optional.empty(), Optional.of(e.getMessage()));
        }
    }

    /** What a task in this directory would do with an agent, if its request said nothing. */
    public Agents.Boxing boxingOf(Agent agent, Path directory, Patience patience) {
        SandboxStatus status = status(directory, patience);
        if (!status.isEnabled() || status.problem().isPresent()) {
            return Agents.Boxing.none(status.isEnabled() ? "the sandbox cannot start" : "sandbox.enabled is false");
        }
        TaskRequest request = TaskRequest.builder("Any task")
                .workspace(Platform.real(directory))
                .build();
        Submission submission = new Submission(request, request, List.of(agent.profile()), false);
        Placement placed = place(
                agent, new TaskRecord("", Instant.now(), submission, Origin.FRESH, RerunTerms.NONE), warning -> {});
        SandboxNeeds needs = placed.needs();
        if (!placed.sandbox().equals(DefaultSandbox.WHOLE)) {
            return Agents.Boxing.none(placed.sandbox().problem());
        }
        boolean lends = needs.logins().stream().anyMatch(login -> Files.isRegularFile(login.file()));
        return new Agents.Boxing(
                Optional.empty(),
                needs.hasKeyInside() || (!lends && needs.relays().isEmpty())
                        ? KeyPlace.AGENT
                        : lends ? KeyPlace.LOGIN : KeyPlace.RELAY);
    }

    /** Throws unless a box can start for this request, and can hold. */
    public void requireUsable(TaskRequest request, Patience patience) {
        check(patience);
        boundary(request).requireSafe(request);
        // The box's own repository takes the place of .git, and a link there could be replaced.
        if (request.isolation() == Isolation.NONE
                && Files.isSymbolicLink(request.workspace().resolve(".git"))) {
            throw new BridgeException(
                    BridgeException.Code.SANDBOX_UNAVAILABLE,
                    "the workspace's .git is a link, which a sandbox cannot keep from being replaced; use a worktree");
        }
    }

    /** The default for a request on this machine, before any agent is asked. Empty if the owner has said whether to use a box. */
    public Optional<DefaultSandbox> defaultFor(TaskRequest request, Patience patience) {
        if (request.sandbox().isPresent()
                || configs.latestValidFor(request.workspace())
                        .sandbox()
                        .enabled()
                        .isPresent()) {
            return Optional.empty();
        }
        try {
            requireUsable(request, patience);
            return Optional.of(DefaultSandbox.WHOLE);
        } catch (BridgeException e) {
            if (e.code() != BridgeException.Code.SANDBOX_UNAVAILABLE
                    && e.code() != BridgeException.Code.INVALID_REQUEST) {
                throw e;
            }
            return Optional.of(fallback(DefaultSandbox.Extent.NOTHING, e.getMessage()));
        }
    }

    /** Finds out whether an agent can have a box, in a task whose commands have one by default. */
    public Placement place(Agent agent, TaskRecord task, Consumer<String> warnings) {
        TaskRecord boxed = new TaskRecord(task.id(), task.createdAt(), task.submission(), task.origin(), task.rerun());
        boxed.work().assignTo(agent.profile().name());
        boxed.useDefault(DefaultSandbox.WHOLE);
        String problem = "the adapter for " + agent.profile().type()
                + " does not say what its agent needs in a sandbox; implement its sandboxNeeds";
        try {
            SandboxNeeds needs = needsOf(agent, boxed, warnings);
            if (!needs.equals(SandboxNeeds.NONE)) {
                return new Placement(DefaultSandbox.WHOLE, needs);
            }
        } catch (BridgeException e) {
            if (e.code() != BridgeException.Code.AGENT_UNAVAILABLE
                    && e.code() != BridgeException.Code.SANDBOX_UNAVAILABLE) {
                throw e;
            }
            problem = e.getMessage();
        }
        return new Placement(fallback(DefaultSandbox.Extent.COMMANDS, problem), SandboxNeeds.NONE);
    }

    private DefaultSandbox fallback(DefaultSandbox.Extent extent, String problem) {
        return new DefaultSandbox(extent, configs.latestValid().masker().mask(problem));
    }

    /** Starts setup and verify commands, which get none of an agent's settings and hosts. */
    public ProcessStarter forCommands(TaskCaller caller) {
        return caller.task().hasSandboxedCommands()
                ? inBox(caller, SandboxNeeds.NONE, OpenBox.Lender.NOTHING)
                : launcher;
    }

    /** Starts a process with no box, whatever its task. */
    public ProcessStarter outside() {
        return launcher;
    }

    /** Prepares a run of an agent. Its queries get a box like its own, since they too read what the agent wrote. */
    public AgentRun forAgent(TaskCaller caller, Agent agent, Path directory) {
        TaskRecord task = caller.task();
        // An imported task has run nothing here, and its options must not depend on whether a box can start.
        boolean isBoxed = task.isSandboxed() && !task.origin().imported();
        if (isBoxed) {
            store.inheritSessions(task);
        }
        return forAgent(
                caller, agent, directory, isBoxed ? needsOf(agent, task, caller.warnings()) : SandboxNeeds.NONE);
    }

    /** The same for an agent that has just been {@linkplain #place placed}, and resumes no conversation. */
    public AgentRun forAgent(TaskCaller caller, Agent placed, Path directory, SandboxNeeds needs) {
        TaskRecord task = caller.task();
        Agent agent = placed.withVariables(needs.variables());
        Agent queried = task.origin().imported()
                ? agent
                : agent.queriedThrough(starter(caller.unasked(), needs, OpenBox.Lender.NOTHING));
        TaskRunContext context = new TaskRunContext(
                agent,
                queried,
                task,
                directory,
                configs,
                caller.warnings(),
                folder -> store.sessionFolder(task, folder));
        OpenBox.Lender lender =
                (box, onClose) -> needs.logins().stream()
                        .filter(login -> Files.isRegularFile(login.file()))
                        .forEach(login -> onClose.accept(LoginLoan.begin(
                                refresher(caller, agent, needs, login),
                                box.locate(login.file()),
                                context.timeout(),
                                executor)::close));
        return new AgentRun(context, starter(caller, needs, lender));
    }

    /** The context in which to ask an adapter about a run that has ended. */
    public TaskRunContext endedRun(
            Agent agent, TaskRecord task, Path directory, Consumer<String> warnings, Patience patience) {
        return forAgent(new TaskCaller(task, warnings, patience, UnattendedSandboxQuestions.silent()), agent, directory)
                .context();
    }

    private ProcessStarter starter(TaskCaller caller, SandboxNeeds needs, OpenBox.Lender lender) {
        return caller.task().isSandboxed() ? inBox(caller, needs, lender) : launcher;
    }

    private ProcessStarter inBox(TaskCaller caller, SandboxNeeds needs, OpenBox.Lender lender) {
        return (spec, stdout, stderr) -> {
            SandboxProvider boxes = requireProvider();
            return box(spec, caller, needs, accessOf(caller, spec.directory()))
                    .start(boxes, launcher, lender, stdout, stderr);
        };
    }

    private LoginRefresher refresher(TaskCaller caller, Agent agent, SandboxNeeds needs, Login login) {
        LoginRefresher.Starter starter = lender -> {
            Path empty = store.newBox(caller.task().id());
            ProcessSpec spec = new ProcessSpec(
                    ProcessSpec.Purpose.QUERY,
                    caller.task().id(),
                    agent.command(login.refresh().arguments()),
                    agent.environment(),
                    empty);
            OpenBox.Lender thenClearUp = (box, onClose) -> {
                onClose.accept(() -> Trash.remove(empty));
                lender.lend(box, onClose);
            };
            return box(
                            spec,
                            caller.unasked(),
                            needs.toRefresh(login),
                            accessOf(caller, empty).apartFromTask(empty))
                    .start(requireProvider(), launcher, thenClearUp, (bytes, length) -> {}, (bytes, length) -> {});
        };
        return new LoginRefresher(login, starter, state, caller.patience(), caller.warnings());
    }

    private OpenBox box(ProcessSpec spec, TaskCaller caller, SandboxNeeds needs, Boundary.Access access)
            throws IOException {
        Supervision tools = tools(caller.task().id(), caller.patience());
        return new OpenBox(new BoxContext(spec, caller, needs, access, store, environment, tools, executor));
    }

    private Boundary.Access accessOf(TaskCaller caller, Path directory) {
        return boundary(caller.task().request()).accessOf(caller, directory);
    }

    private SandboxNeeds needsOf(Agent agent, TaskRecord task, Consumer<String> warnings) {

        return agent.adapter()
                .sandboxNeeds(new TaskRunContext(
                        agent, agent, task, agent.directory(), configs, warnings, UnaryOperator.identity()));
    }

    private Boundary boundary(TaskRequest request) {
        WorkspaceSettings settings = configs.latestValidFor(request.workspace());
        return new Boundary(settings.sandbox(), settings.rules(), state, configs.file(), Platform.home(environment));
    }

    private String check(Patience patience) {
        return requireProvider().check(environment, tools("", patience));
    }

    private Supervision tools(String taskId, Patience patience) {
        return new ToolRunner(launcher, taskId, patience, TOOL_LIMIT, "the limit for preparing a sandbox");
    }

    private SandboxProvider requireProvider() {
        return provider.get()
                .orElseThrow(() -> new BridgeException(
                        BridgeException.Code.SANDBOX_UNAVAILABLE,
                        "the sandbox needs bridge-isolation on the class path; add it",
                        Remedy.RUN_WITHOUT_SANDBOX));
    }
}
