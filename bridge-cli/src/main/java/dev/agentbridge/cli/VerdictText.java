package dev.agentbridge.cli;

import dev.agentbridge.model.Concern;
import dev.agentbridge.model.Evidence;
import dev.agentbridge.model.Task;
import dev.agentbridge.model.Verdict;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** A task's verdict and its evidence, in words. Nothing here is the agent's text. */
final class VerdictText {
    private VerdictText() {}

    /** The verdict, and what it means for this task; empty until the task has ended. */
    static Optional<String> sentence(Task task) {
        return task.verdict().map(verdict -> FrontEnds.name(verdict) + ": " + meaning(verdict, task));
    }

    /** What is known beyond the verify command's exit code. */
    static List<String> evidence(Task task) {
        Evidence evidence = task.evidence();
        return Stream.of(
                        evidence.tests()
                                .map(tests -> tests.ran() + (tests.ran() == 1 ? " test ran, " : " tests ran, ")
                                        + tests.failed() + " failed, " + tests.skipped() + " skipped"),
                        evidence.originalCheck().map(result -> switch (result) {
                            case PASSED -> "it changed check files, and passes with yours too";
                            case WEAKER -> "it changed check files, which now test less";
                            case FAILED -> "it changed check files, and fails with yours";
                        }),
                        evidence.failsWithoutChange()
                                .map(fails -> fails
                                        ? "verify fails without the change"
                                        : "verify also passes without the change, so no test covers it"))
                .flatMap(Optional::stream)
                .toList();
    }

    /** The concern's message is the agent's text in part. */
    static String concern(Concern concern) {
        return FrontEnds.name(concern.kind()) + (concern.isAccepted() ? " (accepted): " : ": ") + concern.message();
    }

    private static String meaning(Verdict verdict, Task task) {
        return switch (verdict) {
            case PASSED ->
                task.concerns().isEmpty()
                        ? "your verify command passed"
                        : "the verify command passed, with a concern that you accepted";
            case UNVERIFIED ->
                task.request().verify().isEmpty()
                        ? "no verify command was given, so nothing has checked this work"
                        : "its verify command has not run here yet";
            case NO_CHANGES -> "the agent changed nothing";
            case NEEDS_REVIEW -> "it has a concern that only you can accept";
            case NEEDS_APPROVAL -> "it was refused something, and waits for your decision";
            case FAILED_CHECKS -> "the changes did not pass their checks";
            case GAVE_UP -> "the agent stopped, and says why";
            case NOT_FINISHED -> "the run did not get to its end";
        };
    }
}
