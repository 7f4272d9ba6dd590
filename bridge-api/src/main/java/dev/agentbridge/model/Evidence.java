package dev.agentbridge.model;

import java.util.List;
import java.util.Optional;

/**
 * What is known about a verify command's result, beyond its exit code. Each part is empty when it is unknown. Immutable.
 *
 * @param tests from the JUnit XML that the command wrote
 * @param originalCheck how the changes fared with the owner's check files, if the task changed any
 * @param failsWithoutChange whether the command fails with only the changes to check files, if a {@linkplain TaskRequest.Builder#prove proof} was asked for
 */
public record Evidence(
        Optional<Tests> tests, Optional<OriginalCheck> originalCheck, Optional<Boolean> failsWithoutChange) {
    /** Nothing is known. */
    public static final Evidence NONE = new Evidence(Optional.empty(), Optional.empty(), Optional.empty());

    /**
     * The tests of one run. Immutable.
     *
     * @param ran how many ran, with those that failed and without those that were skipped
     * @param failing the names of the first that failed, which are the agent's text
     */
    public record Tests(int ran, int failed, int skipped, List<String> failing) {
        /** Copies the list. */
        public Tests {
            failing = List.copyOf(failing);
        }
    }

    /** The result of the verify command with the owner's check files in place of the task's. */
    public enum OriginalCheck {
        /** It passes, and the task's check is no weaker. */
        PASSED,
        /** It passes, but the task's check tests less. */
        WEAKER,
        /** It fails, so the pass rests on the changed check. */
        FAILED
    }
}
