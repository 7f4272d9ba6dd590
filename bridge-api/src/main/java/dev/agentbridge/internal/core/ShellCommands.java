package dev.agentbridge.internal.core;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.agentbridge.internal.agent.Environments;
import dev.agentbridge.internal.config.Config;
import dev.agentbridge.internal.mask.MaskedLog;
import dev.agentbridge.internal.os.Patience;
import dev.agentbridge.internal.os.Platform;
import dev.agentbridge.internal.process.ProcessSpec;
import dev.agentbridge.internal.process.SupervisedProcess;
import dev.agentbridge.internal.store.TaskRecord;
import dev.agentbridge.model.BridgeException;
import dev.agentbridge.model.Durations;
import dev.agentbridge.model.Verification;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.function.Consumer;

/** Runs the owner's setup and verify commands as part of a task: supervised, time-bound, and without vendor keys. */
final class ShellCommands {
    private static final int KEPT_PER_STREAM = 16 * 1024;
    private static final int QUOTED_IN_A_MESSAGE = 500;

    private final Host host;
    private final String taskId;
    private final Consumer<String> warnings;
    private final Patience patience;

    ShellCommands(Host host, String taskId, Consumer<String> warnings, Patience patience) {
        this.host = host;
        this.taskId = taskId;
        this.warnings = warnings;
        this.patience = patience;
    }

    void setUp(List<String> commands, Path directory) {
        for (String command : commands) {
            Verification result = run(command, directory);
            if (!result.passed()) {
                patience.requireNotStopped("the setup had finished");
                throw new BridgeException(
                        BridgeException.Code.ISOLATION,
                        "the setup command " + describe(result) + "; correct \"setup\" in the configuration");
            }
        }
    }

    TaskRecord.Checked run(String command, Path directory) {
        Config config = host.config().latestValid();
        Map<String, String> environment =
                Environments.forCommands(host.environment(), host.state().root(), config.passEnv());
        List<String> shell = Platform.OS.shellCommand(command, environment);
        ByteArrayOutputStream stdout = new ByteArrayOutputStream();
        ByteArrayOutputStream stderr = new ByteArrayOutputStream();
        OptionalInt exitCode = OptionalInt.empty();
        String note = "";
        try (MaskedLog out = new MaskedLog(stdout, config.masker(), KEPT_PER_STREAM);
                MaskedLog err = new MaskedLog(stderr, config.masker(), KEPT_PER_STREAM)) {
            SupervisedProcess child = host.supervisor()
                    .start(
                            new ProcessSpec(ProcessSpec.Purpose.OWNER_COMMAND, taskId, shell, environment, directory),
                            out::write,
                            err::write);
            try {
                child.closeInput();
                Duration timeout = config.limits().verifyTimeout();
                Patience.Wait waiting = patience.waitFor("\"" + config.masker().mask(command) + "\"");
                SupervisedProcess.Wait wait = child.awaitExit(timeout, () -> {
                    waiting.remind();
                    return patience.isStopped();
                });
                note = switch (wait) {
                    case EXITED -> "";
                    case CANCELED -> "[stopped]";
                    case TIMED_OUT ->
                        "[timed out after " + Durations.format(timeout) + "; limits.verify_timeout sets this]";
                };
                exitCode = note.isEmpty() ? child.exitCode() : OptionalInt.empty();
            } finally {
                child.stop().forEach(survivor -> warnings.accept(Findings.survivorWarning(survivor)));
            }
        } catch (IOException e) {
            note = "[could not start: " + e.getMessage() + "]";
        }
        return new TaskRecord.Checked(
                config.masker().mask(command),
                exitCode.equals(OptionalInt.of(0)),
                exitCode,
                stdout.toString(UTF_8) + stderr.toString(UTF_8) + note);
    }

    /** A failed command and the end of its output, for a message. */
    static String describe(Verification result) {
        String output = result.output().strip();
        String ending = result.exitCode().isPresent()
                ? "exited with " + result.exitCode().getAsInt()
                : "did not finish";
        return "\"" + result.command() + "\" " + ending
                + (output.isEmpty() ? "" : ": " + output.substring(Math.max(0, output.length() - QUOTED_IN_A_MESSAGE)));
    }
}
