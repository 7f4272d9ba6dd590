package dev.agentbridge.internal.checks;

import static java.util.stream.Collectors.joining;

import dev.agentbridge.internal.prompt.Quotation;
import dev.agentbridge.internal.record.ChangeRecord;
import dev.agentbridge.internal.record.Outcome;
import dev.agentbridge.internal.record.VerificationRecord;
import dev.agentbridge.model.Concern;
import java.util.ArrayList;
import java.util.List;

/**
 * What is wrong with an agent's result. Immutable.
 *
 * @param all each fault, with none for a result that passes
 */
public record Findings(List<Finding> all) {
    private static final int LONGEST_REASONS = 2000;

    /**
     * One fault.
     *
     * @param summary a few words for the owner
     * @param forAgent what to do about it, with the evidence quoted
     */
    record Finding(String summary, String forAgent) {}

    /** The outcome is that of a round that completed, or whose answer did not fit. */
    public static Findings of(ChangeRecord changes, Outcome outcome) {
        List<Finding> all = new ArrayList<>();
        if (!changes.conflicts().isEmpty()) {
            all.add(new Finding(
                    "conflict markers are left",
                    "The files that are listed under \"Conflicts\" still hold markers.\n"));
        }
        if (!changes.outOfScope().isEmpty()) {
            all.add(new Finding(
                    "changes are out of scope",
                    "You do not own these paths, which start at the repository's root. Restore those that you changed, and remove those that you added:\n\n"
                            + Quotation.ofPaths(changes.outOfScope())));
        }
        changes.verification()
                .filter(result -> !result.passed())
                .ifPresent(failed -> all.add(new Finding(
                        "verify failed",
                        "The verify command " + VerificationRecord.ending(failed) + ""
                                + (changes.hasWorktree() ? ", on a clean copy without the files that git ignores" : "")
                                + ":\n\n" + Quotation.ofVerification(failed) + failingTests(changes))));
        if (!changes.review().evidence().failsWithoutChange().orElse(true)) {
            all.add(
                    new Finding(
                            "no test covers the change",
                            "The verify command also passes without your changes to the code. Add a test that fails without them, and passes with them.\n"));
        }
        changes.openConcerns().stream()
                .filter(concern -> concern.kind() == Concern.Kind.SECRET)
                .forEach(secret -> all.add(new Finding(
                        "a secret was added",
                        "Take the secret out of the files, and have the code read it from its environment:\n\n"
                                + Quotation.of(secret.message(), LONGEST_REASONS))));
        outcome.failure()
                .ifPresent(misfit -> all.add(new Finding(
                        "the answer does not fit the schema",
                        "Your answer was rejected:\n\n" + Quotation.of(misfit.message(), LONGEST_REASONS))));
        return new Findings(List.copyOf(all));
    }

    public String summary() {
        return all.stream().map(Finding::summary).collect(joining(", and "));
    }

    public String forAgent() {
        return all.stream().map(Finding::forAgent).collect(joining("\n"));
    }

    private static String failingTests(ChangeRecord changes) {
        return changes.review()
                .evidence()
                .tests()
                .filter(tests -> tests.failed() > 0)
                .map(tests -> "\n" + tests.failed() + " of " + tests.ran() + " tests failed, among them:\n\n"
                        + Quotation.of(String.join("\n", tests.failing()), LONGEST_REASONS))
                .orElse("");
    }
}
