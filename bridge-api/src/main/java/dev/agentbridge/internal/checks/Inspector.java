package dev.agentbridge.internal.checks;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import dev.agentbridge.internal.config.ConfigSource;
import dev.agentbridge.internal.os.Platform;
import dev.agentbridge.internal.record.OutputSanitizer;
import dev.agentbridge.internal.record.Review;
import dev.agentbridge.internal.record.TaskRecord;
import dev.agentbridge.internal.record.TaskRecords;
import dev.agentbridge.internal.record.VerificationRecord;
import dev.agentbridge.internal.sandbox.TaskCaller;
import dev.agentbridge.internal.workspace.OwnerCommands;
import dev.agentbridge.model.BridgeException;
import dev.agentbridge.model.Change;
import dev.agentbridge.model.Concern;
import dev.agentbridge.model.Evidence;
import dev.agentbridge.spi.IsolatedWorkspace;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * Judges some of a task's changes: runs the verify command on them, runs it again with the owner's check files if they were changed,
 * looks for the proof if one was asked for, and looks for secrets. A run, an amend, a part and an import all go through here. Thread-safe.
 */
public record Inspector(TaskRecords records, OwnerCommands commands, AddedSecrets secrets, ConfigSource configs) {
    private static final int MOST_NAMED = 3;

    /** What was found. The verification is empty if there was no command. */
    public record Result(Optional<VerificationRecord> verification, Review review) {
        public boolean failedVerify() {
            return verification.filter(result -> !result.passed()).isPresent();
        }

        public void storeIn(TaskRecord task) {
            verification.ifPresent(task.changes()::markVerified);
            task.changes().markReviewed(review);
        }
    }

    private record Run(VerificationRecord result, Optional<Evidence.Tests> tests) {
        /** The result when no other run is compared with this one. */
        Result alone() {
            return new Result(
                    Optional.of(result),
                    new Review(new Evidence(tests, Optional.empty(), Optional.empty()), List.of(), true));
        }
    }

    /** A task that ran in place has no recorded changes, so only its command can speak. */
    public Result inPlace(TaskCaller caller, String command, Path directory) {
        return run(caller, command, directory, directory).alone();
    }

    public Result inspect(TaskCaller caller, Optional<String> command, List<Change> changes, IsolatedWorkspace copy) {
        Result checked = command.map(text -> check(caller, text, changes, copy))
                .orElse(new Result(Optional.empty(), new Review(Evidence.NONE, List.of(), true)));
        Review review = checked.review().carrying(openUnderOtherCommands(caller.task(), command), changes);
        return new Result(
                checked.verification(),
                secrets.in(caller.task(), changes, copy, caller.patience())
                        .map(review::with)
                        .orElse(review));
    }

    /** The open concerns of the tasks that this one follows, where its command could not find them again. */
    private List<Concern> openUnderOtherCommands(TaskRecord task, Optional<String> command) {
        return records.sourcesOf(task).stream()
                .filter(earlier -> earlier.changes().isUndecided()
                        && !earlier.request().verify().equals(command))
                .flatMap(earlier -> earlier.changes().openConcerns().stream())
                .toList();
    }

    private Result check(TaskCaller caller, String command, List<Change> changes, IsolatedWorkspace copy) {
        List<String> all = changes.stream().map(Change::path).toList();
        Run own = run(caller, command, all, copy);
        if (!own.result().passed() || changes.isEmpty()) {
            return own.alone();
        }
        CheckFiles files = checkFiles(caller.task(), command, changes, copy);
        Optional<Evidence.OriginalCheck> original = Optional.empty();
        Optional<Concern> concern = Optional.empty();
        if (!files.onlyAddTests()) {
            Set<String> changed = Set.copyOf(files.paths());
            Run owners = run(
                    caller,
                    command,
                    all.stream().filter(path -> !changed.contains(path)).toList(),
                    copy);
            concern = doubt(files, own, owners);
            original = Optional.of(
                    concern.isEmpty()
                            ? Evidence.OriginalCheck.PASSED
                            : owners.result().passed() ? Evidence.OriginalCheck.WEAKER : Evidence.OriginalCheck.FAILED);
        }
        if (concern.isEmpty() && !files.weakenedInlineTests().isEmpty()) {
            concern = concern(
                    "Changes or turns off tests inside ",
                    files.weakenedInlineTests(),
                    ", which cannot be run apart from its code");
        }
        Optional<Boolean> failsWithout = Optional.empty();
        if (caller.task().request().isProving()) {
            VerificationRecord without = files.paths().size() == all.size()
                    ? own.result()
                    : run(caller, command, files.paths(), copy).result();
            // A command that timed out or never started has not shown that a test fails.
            failsWithout = Optional.of(!without.passed() && without.exitCode().isPresent());
        }
        return new Result(
                Optional.of(own.result()),
                new Review(
                        new Evidence(own.tests(), original, failsWithout),
                        concern.stream().toList(),
                        true));
    }

    private Optional<Concern> doubt(CheckFiles files, Run own, Run owners) {
        if (!owners.result().passed()) {
            List<String> failing = owners.tests().map(Evidence.Tests::failing).orElse(List.of());
            String failure = failing.isEmpty()
                    ? "the verify command " + VerificationRecord.ending(owners.result())
                    : listed(failing, owners.tests().orElseThrow().failed())
                            + (failing.size() == 1 ? " fails" : " fail");
            return concern("Passes only with its changes to ", files.paths(), "; with yours, " + failure);
        }
        if (owners.tests().isPresent()) {
            int ran = own.tests().map(Evidence.Tests::ran).orElse(0);
            int before = owners.tests().get().ran();
            return ran < before
                    ? concern(
                            "Runs " + ran + (ran == 1 ? " test" : " tests") + " with its changes to ",
                            files.paths(),
                            ", and " + before + " with yours")
                    : Optional.empty();
        }
        List<String> weakening = files.deletedTestsAndEditedScripts();
        return weakening.isEmpty()
                ? Optional.empty()
                : concern(
                        "Deletes a test or edits a script of the check (",
                        weakening,
                        "), and no report shows that as much still runs");
    }

    private Optional<Concern> concern(String opening, List<String> paths, String ending) {
        List<String> names = paths.stream()
                .map(path -> path.substring(path.lastIndexOf('/') + 1))
                .toList();
        String message =
                OutputSanitizer.of(configs.latestValid()).message(opening + listed(names, names.size()) + ending);
        return Optional.of(new Concern(Concern.Kind.CHECK, message, paths, false));
    }

    private static String listed(List<String> names, int count) {
        return names.stream().limit(MOST_NAMED).collect(joining(", "))
                + (count > MOST_NAMED ? " and " + (count - MOST_NAMED) + " more" : "");
    }

    /** The paths of the task's changes that decide what is tested. */
    public List<String> checkFiles(TaskRecord task, IsolatedWorkspace copy) {
        return checkFiles(
                        task, task.request().verify().orElse(""), task.changes().files(), copy)
                .paths();
    }

    private CheckFiles checkFiles(TaskRecord task, String command, List<Change> changes, IsolatedWorkspace copy) {
        Path workspace = task.request().workspace();
        List<String> globs = configs.latestValidFor(workspace).checkFiles();
        Set<String> listed = globs.isEmpty()
                ? Set.of()
                : copy.diff(globs).stream().map(file -> file.change().path()).collect(toSet());
        String inside = Platform.relative(task.place().checkout(), workspace);
        return CheckFiles.among(
                changes,
                command,
                inside.isEmpty() ? "" : inside + "/",
                listed,
                new CheckFiles.Texts(copy::textBefore, copy::textAfter));
    }

    private Run run(TaskCaller caller, String command, List<String> changedPaths, IsolatedWorkspace copy) {
        List<Run> made = new ArrayList<>();
        try {
            copy.verify(
                    changedPaths,
                    directory -> made.add(run(caller, command, directory, commands.rootOf(caller, directory))));
            return made.get(0);
        } catch (BridgeException notPrepared) {
            if (notPrepared.code() == BridgeException.Code.CANCELED
                    || notPrepared.code() == BridgeException.Code.SANDBOX_UNAVAILABLE) {
                throw notPrepared;
            }
            OutputSanitizer sanitizer = OutputSanitizer.of(configs.latestValid());
            return new Run(
                    VerificationRecord.notRun(
                            sanitizer.masker().mask(command), sanitizer.message(notPrepared.getMessage())),
                    Optional.empty());
        }
    }

    private Run run(TaskCaller caller, String command, Path directory, Path root) {
        TestReports reports = new TestReports(root);
        VerificationRecord result = commands.verify(caller, command, directory);
        if (result.exitCode().isEmpty()) {
            caller.patience().requireNotStopped("the verify command had finished");
        }
        return new Run(result, reports.written(configs.latestValid().masker()));
    }
}
