package dev.agentbridge.internal.task;

import dev.agentbridge.internal.mask.OutputDigest;
import dev.agentbridge.model.Verification;
import java.util.OptionalInt;

/** The result of a setup or verify command, masked. Immutable. */
public record VerificationRecord(String command, boolean passed, OptionalInt exitCode, String output)
        implements Verification {
    private static final String NOT_RUN =
            "[not run, since the changes were frozen only after the task had ended; apply runs it]";

    /** Stands for a command that has yet to run. It reads as failed, so that no version applies the changes without it. */
    public static VerificationRecord due(String command) {
        return notRun(command, NOT_RUN);
    }

    /** Stands for a command that could not be run, for this reason. */
    public static VerificationRecord notRun(String command, String reason) {
        return new VerificationRecord(command, false, OptionalInt.empty(), reason);
    }

    @Override
    public boolean isDue() {
        return exitCode.isEmpty() && output.equals(NOT_RUN);
    }

    @Override
    public String excerpt() {
        return new OutputDigest(0, 1400, 600).of(output);
    }
}
