package dev.agentbridge.internal.changes;

import java.util.List;
import java.util.Optional;

/**
 * What the owner chose for an apply. Immutable.
 *
 * @param branch a new branch to commit to, in place of the checkout
 * @param commitsInPlace whether to commit on the checkout's own branch
 * @param verify the owner's command in place of the task's
 * @param paths what to take; none stands for everything
 */
public record ApplyChoice(
        Optional<String> branch,
        boolean commitsInPlace,
        Optional<String> message,
        Optional<String> verify,
        List<String> paths,
        List<String> excluded) {
    boolean namesPaths() {
        return !paths.isEmpty() || !excluded.isEmpty();
    }
}
