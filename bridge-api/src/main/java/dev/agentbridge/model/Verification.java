package dev.agentbridge.model;

import java.util.OptionalInt;

/** The result of the owner's verify command. Immutable. */
public interface Verification {

    /** The command that ran. */
    String command();

    /** Whether it exited with 0 in time. */
    boolean passed();

    /** Whether it has yet to run, because the changes were frozen only after the task had ended. Apply then runs it. */
    boolean isDue();

    /** Its exit code; empty when it was stopped or could not start. */
    OptionalInt exitCode();

    /** Its output, masked. Of a long one, the start, the first failure and the end are kept. */
    String output();

    /** A few lines of the output, for a screen: those around the first failure, and the last. */
    String excerpt();
}
