package dev.agentbridge.internal.checks;

import dev.agentbridge.internal.config.ConfigSource;
import dev.agentbridge.internal.os.Patience;
import dev.agentbridge.internal.permission.AdmissionPolicy;
import dev.agentbridge.internal.record.ChangeRecord;
import dev.agentbridge.internal.record.TaskRecord;
import dev.agentbridge.internal.record.TaskRecords;
import dev.agentbridge.internal.record.VerificationRecord;
import dev.agentbridge.internal.sandbox.LateRefusals;
import dev.agentbridge.internal.sandbox.TaskCaller;
import dev.agentbridge.internal.workspace.OwnerCommands;
import dev.agentbridge.internal.workspace.Workspaces;
import dev.agentbridge.model.Change;
import dev.agentbridge.model.Obstacle;
import dev.agentbridge.model.Remedy;
import dev.agentbridge.model.TaskStatus;
import dev.agentbridge.model.Verification;
import dev.agentbridge.spi.IsolatedWorkspace;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Runs a verify command for a task that has ended, at one of the owner's calls. Callers hold the task's lock. Thread-safe. */
public record LateVerifier(
        TaskRecords records,
        ConfigSource configs,
        AdmissionPolicy admission,
        Workspaces workspaces,
        OwnerCommands commands,
        Inspector inspector,
        LateRefusals lateRefusals,
        Patience patience) {

    /** Runs one command in each directory that it is given, and remembers the last result. Not thread-safe. */
    public final class Check implements Predicate<Path> {
        private final TaskCaller caller;
        private final String command;
        private @Nullable VerificationRecord last;

        private Check(TaskRecord task, String command) {
            this.caller = lateRefusals.callerFor(task, patience);
            this.command = command;
        }

        @Override
        public boolean test(Path directory) {
            patience.progress().accept("verifying task " + caller.task().id() + " with \"" + shown() + "\"");
            VerificationRecord run = commands.verify(caller, command, directory);
            patience.requireNotStopped("anything was applied");
            last = run;
            return run.passed();
        }

        /** The command, masked. */
        public String shown() {
            return configs.latestValid().masker().mask(command);
        }

        public Optional<VerificationRecord> last() {
            return Optional.ofNullable(last);
        }
    }

    /** Throws unless the configuration still allows work in the task's workspace. */
    public void requireAllowed(TaskRecord task) {
        admission.requireAllowed(configs.current(), task.request().workspace());
    }

    public Check check(TaskRecord task, String command) {
        return new Check(task, command);
    }

    /** Hooks are the owner's check of a commit, and run as a verify command does unless the owner wants them run directly. */
    public IsolatedWorkspace.HookRunner hookRunner(TaskRecord task, boolean direct) {
        TaskCaller caller = lateRefusals.callerFor(task, patience);
        return new IsolatedWorkspace.HookRunner() {
            @Override
            public boolean isSandboxed() {
                return !direct && task.hasSandboxedCommands();
            }

            @Override
            public Optional<Obstacle> run(
                    String hook, List<String> command, Map<String, String> variables, Path directory) {
                patience.progress().accept("running the " + hook + " hook");
                Verification result = commands.hook(caller, hook, command, variables, directory, direct);
                patience.requireNotStopped("the " + hook + " hook had finished");
                String advice =
                        (isSandboxed() ? "it ran in the sandbox, so read the changes and commit them yourself, " : "")
                                + "fix that in a follow-up task, or skip the hooks";
                return result.passed()
                        ? Optional.empty()
                        : Optional.of(Obstacle.of(
                                Obstacle.Kind.HOOK,
                                "the hook " + VerificationRecord.describe(result, advice),
                                Remedy.FOLLOW_UP,
                                Remedy.SKIP_HOOKS));
            }
        };
    }

    /** Judges some of a task's changes with this command, and stores nothing. */
    public Inspector.Result inspect(TaskRecord task, Optional<String> command, List<Change> changes) {
        command.ifPresent(text -> patience.progress()
                .accept("verifying task " + task.id() + " with \""
                        + configs.latestValid().masker().mask(text) + "\""));
        return inspector.inspect(lateRefusals.callerFor(task, patience), command, changes, workspaces.open(task));
    }

    /** Checks the task's changes if that has yet to be done, as after an amend, an import or an upgrade, and stores the result. */
    public TaskRecord runIfDue(TaskRecord task) {
        ChangeRecord changes = task.changes();
        boolean isDue = changes.verification().filter(Verification::isDue).isPresent()
                || (!changes.review().isComplete()
                        && task.status() == TaskStatus.COMPLETED
                        && !changes.files().isEmpty()
                        && !task.origin().verifyUntrusted()
                        && changes.verification().map(Verification::passed).orElse(true));
        if (!changes.isUndecided() || !isDue) {
            return task;
        }
        requireAllowed(task);
        Inspector.Result result = inspect(task, task.trustedVerify(), changes.files());
        return new Acceptances(records)
                .accept(
                        records.update(task.id(), result::storeIn),
                        task.request().accept(),
                        Acceptances.BEFOREHAND);
    }
}
