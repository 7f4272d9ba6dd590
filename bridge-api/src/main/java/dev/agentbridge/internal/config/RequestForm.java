package dev.agentbridge.internal.config;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.agentbridge.internal.answer.AnswerSchema;
import dev.agentbridge.model.Isolation;
import dev.agentbridge.model.TaskRequest;
import jakarta.validation.constraints.AssertFalse;
import jakarta.validation.constraints.NotBlank;
import jakarta.validation.constraints.Pattern;
import jakarta.validation.constraints.Size;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.hibernate.validator.constraints.Range;
import org.hibernate.validator.constraints.time.DurationMax;
import org.hibernate.validator.constraints.time.DurationMin;
import org.jspecify.annotations.Nullable;

/** The constraints on a request. */
public record RequestForm(
        @NotBlank(message = "the task is empty; say what to do")
        String text,

        List<@NotBlank(message = "a criterion is empty; write it or leave it out") String> criteria,

        @Pattern(
                regexp = RequestForm.MODEL,
                message = "the model's name must not be empty, hold spaces or start with a dash")
        @Nullable
        String model,

        List<@Pattern(regexp = "[^\\x00]+", message = "an owned path is empty; use . for the whole workspace") String>
                owns,

        @Pattern(regexp = "\\s*+[^\\x00]+", message = "the verify command is empty; write it or leave it out") @Nullable
        String verify,

        @DurationMin(millis = 1, message = "the timeout" + RequestForm.POSITIVE)
        @DurationMax(days = 365, message = "the timeout" + RequestForm.BOUNDED)
        @Nullable
        Duration timeout,

        @DurationMin(millis = 1, message = "the idle timeout" + RequestForm.POSITIVE)
        @DurationMax(days = 365, message = "the idle timeout" + RequestForm.BOUNDED)
        @Nullable
        Duration idleTimeout,

        @DurationMin(millis = 1, message = "the wait for approval" + RequestForm.POSITIVE)
        @DurationMax(days = 365, message = "the wait for approval" + RequestForm.BOUNDED)
        @Nullable
        Duration waitForApproval,

        @AssertFalse(
                message =
                        "uncommitted edits and an earlier task's changes can only come along into a worktree; do not run it in place")
        boolean needsMissingWorktree,

        @AssertFalse(
                message = "a follow-up starts from the earlier task's changes; do not include the uncommitted edits")
        boolean hasTwoStarts,

        @AssertFalse(message = "a task either follows up on one task or comes after several; name only one of the two")
        boolean followsAndJoins,

        @AssertFalse(
                message =
                        "only a follow-up can be merged onto a commit or resume a conversation; name the earlier task")
        boolean lacksEarlierTask,

        @Pattern(
                regexp = "[^\\p{Cntrl}]{1,1024}",
                message = "the commit to merge onto has no valid name; name one such as HEAD")
        @Nullable
        String onto,

        @Range(max = RequestForm.MOST_REPAIRS, message = "the number of repairs must be from {min} to {max}") @Nullable
        Integer repair,

        @Pattern(regexp = "[A-Za-z][\\w-]{0,31}", message = "the effort must be one word, such as low, medium or high")
        @Nullable
        String effort,

        @DurationMin(millis = 1, message = "the wait for quota" + RequestForm.POSITIVE)
        @DurationMax(days = 365, message = "the wait for quota" + RequestForm.BOUNDED)
        @Nullable
        Duration waitForQuota,

        @Pattern(regexp = "(?=.*\\S)\\P{Cntrl}{1,1024}", message = "the key must be one line of 1 to 1024 characters")
        @Nullable
        String key,

        @Size(max = RequestForm.MOST_LABELS, message = "a task takes at most {max} labels")
        Map<
                        @Pattern(
                                regexp = "\\w[\\w./-]{0,63}",
                                message =
                                        "a label's name must be 1 to 64 letters, digits, dots, dashes, slashes and underscores")
                        String,
                        @Pattern(
                                regexp = "\\P{Cntrl}{0,1024}",
                                message = "a label's value must be one line of at most 1024 characters")
                        String>
                labels) {
    static final int MOST_LABELS = 100;
    static final int MOST_REPAIRS = 10;

    static final String MODEL = "[^-\\s\\p{Cntrl}][^\\s\\p{Cntrl}]{0,255}";
    static final String POSITIVE = " must be longer than zero";
    static final String BOUNDED = " must be at most {days} days";

    /** Everything that is wrong with a request, in plain words. */
    public static List<String> problems(TaskRequest request, Limits limits) {
        // A list past its limit is refused below. Validating all of it could take minutes and the whole heap.
        RequestForm form = new RequestForm(
                request.text(),
                request.criteria().stream().distinct().limit(limits.criteria()).toList(),
                request.model().orElse(null),
                request.owns().stream().distinct().limit(limits.ownedPaths()).toList(),
                request.verify().orElse(null),
                request.timeout().orElse(null),
                request.idleTimeout().orElse(null),
                request.waitForApproval().orElse(null),
                request.isolation() == Isolation.NONE
                        && (request.includeUncommitted()
                                || request.from().isPresent()
                                || !request.after().isEmpty()),
                request.includeUncommitted()
                        && (request.from().isPresent() || !request.after().isEmpty()),
                request.from().isPresent() && !request.after().isEmpty(),
                request.from().isEmpty() && (request.onto().isPresent() || request.isContinuing()),
                request.onto().orElse(null),
                request.repair().orElse(null),
                request.effort().orElse(null),
                request.waitForQuota().orElse(null),
                request.key().orElse(null),
                request.labels());
        List<String> problems = new ArrayList<>(
                Violation.of(form).stream().map(Violation::message).toList());
        limit(problems, bytes(request), "bytes of task, context and criteria", limits.requestBytes(), "request_bytes");
        limit(problems, request.criteria().size(), "criteria", limits.criteria(), "criteria");
        limit(problems, request.owns().size(), "owned paths", limits.ownedPaths(), "owned_paths");
        request.schema().map(AnswerSchema::problems).ifPresent(problems::addAll);
        return problems;
    }

    /** The size of the task, context and criteria together. */
    public static long bytes(TaskRequest request) {
        return Stream.concat(Stream.of(request.text(), request.context()), request.criteria().stream())
                .mapToLong(text -> text.getBytes(UTF_8).length)
                .sum();
    }

    private static void limit(List<String> problems, long count, String what, long most, String key) {
        if (count > most) {
            problems.add("the request has " + count + " " + what + ", past the limit of " + most
                    + "; shorten it or raise limits." + key);
        }
    }
}
