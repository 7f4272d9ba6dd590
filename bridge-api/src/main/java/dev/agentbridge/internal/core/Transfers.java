package dev.agentbridge.internal.core;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.agentbridge.internal.config.Config;
import dev.agentbridge.internal.config.RequestForm;
import dev.agentbridge.internal.json.Json;
import dev.agentbridge.internal.mask.MaskedLog;
import dev.agentbridge.internal.os.Disk;
import dev.agentbridge.internal.os.FileMutex;
import dev.agentbridge.internal.os.Platform;
import dev.agentbridge.internal.os.Trash;
import dev.agentbridge.internal.store.RecordCodec;
import dev.agentbridge.internal.store.Records;
import dev.agentbridge.internal.store.TaskRecord;
import dev.agentbridge.model.BridgeException;
import dev.agentbridge.model.Failure;
import dev.agentbridge.model.Isolation;
import dev.agentbridge.model.Profile;
import dev.agentbridge.model.Refusal;
import dev.agentbridge.model.Task;
import dev.agentbridge.model.TaskRequest;
import dev.agentbridge.model.TaskStatus;
import dev.agentbridge.spi.IsolatedWorkspace;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Moves a task to another machine. What arrives is evidence and never authority. */
public final class Transfers {
    private static final int MOST_WARNINGS = 50;
    private static final int MOST_ATTEMPTS = 50;

    /** Exports of the first release hold this among their warnings, though it warns of nothing. */
    private static final String VERIFY_PASSED = "on the exporting machine, the verify command passed";

    private final Host host;
    private final Gate gate;
    private final Workspaces workspaces;
    private final FrozenChanges changes;
    private final Offers offers;

    Transfers(Host host, Gate gate, Workspaces workspaces, FrozenChanges changes, Offers offers) {
        this.host = host;
        this.gate = gate;
        this.workspaces = workspaces;
        this.changes = changes;
        this.offers = offers;
    }

    public Task export(String id, Path file) {
        TaskRecord task = withChangesIfPossible(host.records().get(id));
        if (!task.status.isFinished()) {
            throw new BridgeException(
                    BridgeException.Code.STILL_ACTIVE, "task " + task.id + " has not ended; wait for it, or cancel it");
        }
        Findings findings = Findings.of(host.config().current());
        return inScratch(scratch -> {
            TaskRecord portable = evidence(task, withRelativePaths(task.maskedRequest), findings);
            portable.candidates = List.of(Profile.of(
                    task.submittedProfile().name(), task.submittedProfile().type()));
            if (!task.request.equals(portable.request)) {
                portable.warn("secrets in the request were masked for the export, so a re-run here does not get them");
            }
            if (task.verification != null && !task.verification.passed()) {
                portable.warn(
                        "on the exporting machine, the verify command " + ShellCommands.describe(task.verification));
            }
            ObjectNode manifest =
                    Json.object().put("format", RecordCodec.FORMAT).set("task", RecordCodec.write(portable));
            if (task.frozen != null && task.discardedAt == null) {
                workspaces
                        .open(task)
                        .exportChanges(scratch.resolve(ExportFile.CHANGES))
                        .forEach(manifest.putObject("changes")::put);
            }
            Disk.replace(scratch.resolve(ExportFile.MANIFEST), Json.write(manifest));
            ExportFile.write(
                    file.toAbsolutePath(),
                    Map.of(
                            ExportFile.MANIFEST,
                            scratch.resolve(ExportFile.MANIFEST),
                            ExportFile.CHANGES,
                            scratch.resolve(ExportFile.CHANGES),
                            ExportFile.STDOUT,
                            host.state().log(task.id, "stdout"),
                            ExportFile.STDERR,
                            host.state().log(task.id, "stderr")));
            return task.view();
        });
    }

    public Task importFrom(Path file, Path workspace) {
        gate.admitOwner("import");
        Config config = host.config().current();
        gate.requireAllowed(config, workspace);
        return inScratch(scratch -> {
            ExportFile.unpack(file, scratch, config.limits());
            JsonNode manifest;
            TaskRecord foreign;
            try {
                manifest = RecordCodec.versioned(file.toString(), ExportFile.manifest(file, scratch));
                foreign = RecordCodec.read(file.toString(), manifest.path("task"));
            } catch (BridgeException e) {
                throw e.code() == BridgeException.Code.DAMAGED_RECORD
                        ? ExportFile.damaged(file, "its task cannot be read")
                        : e;
            }
            List<String> problems = RequestForm.problems(foreign.request, config.limits());
            if (!Records.isId(foreign.id) || !foreign.status.isFinished() || !problems.isEmpty()) {
                throw ExportFile.damaged(
                        file, problems.isEmpty() ? "its task is not a finished one" : String.join("; ", problems));
            }
            return FileMutex.holding(
                    host.state().taskLock(foreign.id),
                    "another command on task " + foreign.id,
                    host.patience(),
                    () -> host.records().exists(foreign.id)
                            ? alreadyHere(foreign)
                            : adopt(foreign, manifest.path("changes"), scratch, Platform.real(workspace), config));
        });
    }

    /** A CI job's machine is about to vanish, so the task is exported even if its changes cannot be frozen. */
    private TaskRecord withChangesIfPossible(TaskRecord task) {
        try {
            return changes.reach(task);
        } catch (BridgeException e) {
            if (!task.awaitsFreeze() || e.code() == BridgeException.Code.CANCELED) {
                throw e;
            }
            host.problems().accept(e);
            return task;
        }
    }

    private Task alreadyHere(TaskRecord foreign) {
        TaskRecord local = host.records().get(foreign.id);
        if (!local.createdAt.equals(foreign.createdAt)) {
            throw new BridgeException(
                    BridgeException.Code.INVALID_IMPORT,
                    "another task here has the id " + foreign.id + "; import into another state directory");
        }
        return local.view();
    }

    private Task adopt(TaskRecord foreign, JsonNode facts, Path scratch, Path workspace, Config config) {
        Findings findings = Findings.of(config);
        // The file does not get to choose that an agent runs in the owner's checkout, or sees its uncommitted edits.
        Isolation isolation = host.isolation() == null ? Isolation.NONE : Isolation.WORKTREE;
        TaskRequest request = foreign.request.toBuilder()
                .workspace(workspace)
                .isolation(isolation)
                .includeUncommitted(false)
                .from(null)
                .agent(null)
                .build();
        // With changes, the owned paths are relative to the workspace that those name, and are checked there.
        workspaces.check(
                facts.isObject() ? request.toBuilder().owns(List.of(".")).build() : request);
        Profile profile = localProfile(foreign.submittedProfile(), config);

        IsolatedWorkspace.Frozen frozen = null;
        if (facts.isObject()) {
            Map<String, String> claimed = facts.propertyStream()
                    .collect(Collectors.toMap(
                            Map.Entry::getKey, fact -> fact.getValue().asText()));
            frozen = workspaces
                    .open(new TaskRecord(foreign.id, foreign.createdAt, request, request))
                    .importChanges(scratch.resolve(ExportFile.CHANGES), claimed);
        }
        TaskRecord task = evidence(
                foreign,
                frozen == null
                        ? request
                        : request.toBuilder().workspace(frozen.workspace()).build(),
                findings);
        if (frozen != null) {
            task.frozen = frozen.id();
            task.changes = frozen.changes();
            task.outOfScope = frozen.outOfScope();
        }
        task.imported = true;
        task.verifyUntrusted = request.verify().isPresent();
        task.agent = profile.name();
        task.candidates = List.of(host.agents().of(profile).storableProfile());
        task.endedAt = host.clock().instant();
        offers.queue(task, warning -> task.warn(findings.message(warning)), host.patience());
        copyLog(scratch.resolve(ExportFile.STDOUT), host.state().log(task.id, "stdout"), config);
        copyLog(scratch.resolve(ExportFile.STDERR), host.state().log(task.id, "stderr"), config);
        host.records().commit(List.of(task));
        return task.view();
    }

    /** The only parts of a task that travel, masked and bounded. Both ends apply this, since neither trusts the other to. */
    private static TaskRecord evidence(TaskRecord from, TaskRequest request, Findings findings) {
        TaskRequest masked = Intake.masked(request, findings.masker());
        TaskRecord task = new TaskRecord(from.id, from.createdAt, masked, masked);
        task.agent = from.submittedProfile().name();
        Failure failure = requireNonNullElse(from.failure, new Failure(Failure.Cause.AGENT_ERROR, ""));
        task.end(from.status, from.status == TaskStatus.FAILED ? cleaned(failure, findings) : null);
        task.retryable = from.retryable && task.failure != null;
        task.startedAt = from.startedAt;
        task.endedAt = from.endedAt;
        task.response = from.response == null ? null : findings.response(from.response);
        task.warnings = from.warnings.stream()
                .filter(warning -> !warning.equals(VERIFY_PASSED))
                .limit(MOST_WARNINGS)
                .map(findings::message)
                .toList();
        task.attempts = from.attempts.stream()
                .limit(MOST_ATTEMPTS)
                .map(attempt -> new TaskRecord.Tried(
                        findings.message(attempt.agent()),
                        attempt.failure().map(why -> cleaned(why, findings)),
                        attempt.isRetryable(),
                        attempt.usage(),
                        attempt.duration(),
                        Optional.empty()))
                .toList();
        findings.refuse(
                task,
                from.refusals.stream()
                        .map(refusal -> refusal.reason() == Refusal.Reason.DECLINED
                                ? refusal.withReason(Refusal.Reason.NEEDS_APPROVAL)
                                : refusal)
                        .toList());
        // This text is replaced inside grants, so it has to be a path that can only be the task's worktree.
        task.worktree = from.worktree != null
                        && from.worktree.matches(
                                "(?:/|[A-Za-z]:\\\\)[^\\p{Cntrl}'\"`$;&|<>]*[/\\\\]worktrees[/\\\\]" + from.id)
                ? from.worktree
                : null;
        return task;
    }

    /** The other clone is at another path. */
    private static TaskRequest withRelativePaths(TaskRequest request) {
        return request.toBuilder()
                .owns(request.owns().stream()
                        .map(owned -> new File(owned).isAbsolute()
                                ? "./"
                                        + request.workspace()
                                                .relativize(Platform.real(Path.of(owned)))
                                                .toString()
                                                .replace(File.separatorChar, '/')
                                : owned)
                        .toList())
                .build();
    }

    private static Failure cleaned(Failure failure, Findings findings) {
        return new Failure(failure.cause(), findings.message(failure.message()));
    }

    /** The owner's own choice for that kind of agent. The file's name for it would let the file pick a laxer profile. */
    private static Profile localProfile(Profile foreign, Config config) {
        Stream<String> preferred = config.defaultAgent() == null
                ? Stream.of()
                : config.pools().getOrDefault(config.defaultAgent(), List.of(config.defaultAgent())).stream();
        return Stream.concat(preferred, config.profiles().keySet().stream())
                .map(config.profiles()::get)
                .filter(profile -> profile != null && profile.type().equals(foreign.type()))
                .findFirst()
                .orElseThrow(() -> new BridgeException(
                        BridgeException.Code.INVALID_IMPORT,
                        "the task ran on an agent of type \"" + foreign.type()
                                + "\", and no profile here has that type; add one to the configuration"));
    }

    private static void copyLog(Path from, Path to, Config config) {
        if (!Files.exists(from)) {
            return;
        }
        try {
            Disk.create(to);
            try (InputStream in = Files.newInputStream(from);
                    MaskedLog log = new MaskedLog(
                            Files.newOutputStream(to),
                            config.masker(),
                            config.limits().logBytes())) {
                byte[] chunk = new byte[32 * 1024];
                for (int n = in.read(chunk); n >= 0; n = in.read(chunk)) {
                    log.write(chunk, n);
                }
            }
        } catch (IOException e) {
            throw Disk.failure("write", to, e);
        }
    }

    private interface Work {
        Task in(Path scratch) throws IOException;
    }

    private Task inScratch(Work work) {
        Path scratch = host.state().scratch().resolve(Disk.randomId());
        try {
            return work.in(Disk.directory(scratch));
        } catch (IOException e) {
            throw Disk.failure("write", scratch, e);
        } finally {
            Trash.remove(scratch);
        }
    }
}
