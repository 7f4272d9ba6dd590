package dev.agentbridge.internal.record;

import dev.agentbridge.internal.mask.OutputDigest;
import dev.agentbridge.model.SafeText;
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

    /** A message about a failed command: one line with what to do about it, and below that an excerpt of its output. */
    public static String describe(Verification result, String advice) {
        return ("\"" + SafeText.line(result.command()) + "\" " + ending(result) + "; " + advice + "\n"
                        + result.excerpt())
                .stripTrailing();
    }

    /** How a command ended, as the rest of a sentence about it. */
    public static String ending(Verification result) {
        return result.exitCode().isPresent()
                ? "exited with " + result.exitCode().getAsInt()
                : "did not finish";
    }
}
