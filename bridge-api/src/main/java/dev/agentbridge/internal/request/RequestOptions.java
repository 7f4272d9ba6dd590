package dev.agentbridge.internal.request;

import static dev.agentbridge.internal.request.Option.Importing.IMPORTED;
import static dev.agentbridge.internal.request.Option.Importing.LOCAL;
import static dev.agentbridge.internal.request.Option.Keying.KEYED;
import static dev.agentbridge.internal.request.Option.Keying.UNKEYED;
import static dev.agentbridge.internal.request.Option.Masking.MASKED;
import static dev.agentbridge.internal.request.Option.Masking.UNMASKED;
import static dev.agentbridge.internal.request.Option.Planning.IN_PLANS;
import static dev.agentbridge.internal.request.Option.Planning.NOT_IN_PLANS;
import static dev.agentbridge.internal.request.Option.Showing.SHOWN;
import static dev.agentbridge.internal.request.Option.optional;
import static dev.agentbridge.internal.request.Option.valued;
import static dev.agentbridge.internal.request.OptionType.COUNT;
import static dev.agentbridge.internal.request.OptionType.FLAG;
import static dev.agentbridge.internal.request.OptionType.PATH;
import static dev.agentbridge.internal.request.OptionType.TABLE;
import static dev.agentbridge.internal.request.OptionType.TEXT;
import static dev.agentbridge.internal.request.OptionType.TEXTS;
import static dev.agentbridge.internal.request.OptionType.TIME;
import static dev.agentbridge.internal.request.OptionType.oneOf;
import static dev.agentbridge.internal.request.OptionType.someOf;

import dev.agentbridge.internal.config.Limits;
import dev.agentbridge.internal.config.Section;
import dev.agentbridge.model.Autonomy;
import dev.agentbridge.model.Concern;
import dev.agentbridge.model.Isolation;
import dev.agentbridge.model.TaskRequest;
import java.time.Duration;
import java.util.List;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/**
 * Every option of a request, and how it is treated. The limits are plain conditions and no annotations, since reading those would
 * take a good part of a cold command's time.
 */
public final class RequestOptions {
    private static final String SENSIBLE = " must be longer than zero, and at most 365 days";

    /** Stored keys hold a digest of the options in this order, so add new ones at the end. */
    static final List<Option<?>> ALL = List.of(
            valued("text", TEXT, TaskRequest::text, TaskRequest.Builder::text)
                    .is(MASKED, KEYED, IMPORTED, SHOWN, NOT_IN_PLANS)
                    .requiring(text -> !text.isBlank(), "the task is empty; say what to do"),
            valued("context", TEXT, TaskRequest::context, TaskRequest.Builder::context)
                    .is(MASKED, KEYED, IMPORTED, SHOWN, IN_PLANS),
            optional("agent", TEXT, TaskRequest::agent, TaskRequest.Builder::agent)
                    .is(UNMASKED, KEYED, LOCAL, SHOWN, IN_PLANS),
            valued("workspace", PATH, TaskRequest::workspace, TaskRequest.Builder::workspace)
                    .is(UNMASKED, KEYED, LOCAL, SHOWN, NOT_IN_PLANS),
            optional("model", TEXT, TaskRequest::model, TaskRequest.Builder::model)
                    .is(UNMASKED, KEYED, IMPORTED, SHOWN, IN_PLANS)
                    .requiring(
                            matching(Limits.MODEL),
                            "the model's name must not be empty, hold spaces or start with a dash"),
            valued("autonomy", oneOf(Autonomy.class), TaskRequest::autonomy, TaskRequest.Builder::autonomy)
                    .is(UNMASKED, KEYED, LOCAL, SHOWN, IN_PLANS),
            valued("isolation", oneOf(Isolation.class), TaskRequest::isolation, TaskRequest.Builder::isolation)
                    .is(UNMASKED, KEYED, LOCAL, SHOWN, IN_PLANS),
            valued(
                            "include_uncommitted",
                            FLAG,
                            TaskRequest::includeUncommitted,
                            TaskRequest.Builder::includeUncommitted)
                    .is(UNMASKED, KEYED, LOCAL, SHOWN, IN_PLANS),
            optional("from", TEXT, TaskRequest::from, TaskRequest.Builder::from)
                    .is(UNMASKED, KEYED, LOCAL, SHOWN, NOT_IN_PLANS),
            optional("verify", TEXT, TaskRequest::verify, TaskRequest.Builder::verify)
                    .is(MASKED, KEYED, IMPORTED, SHOWN, IN_PLANS)
                    .requiring(matching("\\s*+[^\\x00]+"), "the verify command is empty; write it or leave it out"),
            optional("timeout", TIME, TaskRequest::timeout, TaskRequest.Builder::timeout)
                    .is(UNMASKED, KEYED, LOCAL, SHOWN, IN_PLANS)
                    .requiring(RequestOptions::isSensible, "the timeout" + SENSIBLE),
            optional("idle_timeout", TIME, TaskRequest::idleTimeout, TaskRequest.Builder::idleTimeout)
                    .is(UNMASKED, KEYED, LOCAL, SHOWN, IN_PLANS)
                    .requiring(RequestOptions::isSensible, "the idle timeout" + SENSIBLE),
            optional("wait_for_approval", TIME, TaskRequest::waitForApproval, TaskRequest.Builder::waitForApproval)
                    .is(UNMASKED, UNKEYED, LOCAL, SHOWN, IN_PLANS)
                    .requiring(RequestOptions::isSensible, "the wait for approval" + SENSIBLE),
            valued("criteria", TEXTS, TaskRequest::criteria, TaskRequest.Builder::criteria)
                    .is(MASKED, KEYED, IMPORTED, SHOWN, IN_PLANS)
                    .requiring(
                            all -> all.stream().noneMatch(String::isBlank),
                            "a criterion is empty; write it or leave it out"),
            optional("sandbox", FLAG, TaskRequest::sandbox, TaskRequest.Builder::sandbox)
                    .is(UNMASKED, KEYED, LOCAL, SHOWN, IN_PLANS),
            optional("onto", TEXT, TaskRequest::onto, TaskRequest.Builder::onto)
                    .is(UNMASKED, KEYED, LOCAL, SHOWN, NOT_IN_PLANS)
                    .requiring(
                            matching("\\P{Cntrl}{1,1024}"),
                            "the commit to merge onto has no valid name; name one such as HEAD"),
            optional("repair", COUNT, TaskRequest::repair, TaskRequest.Builder::repair)
                    .is(UNMASKED, KEYED, IMPORTED, SHOWN, IN_PLANS)
                    .requiring(
                            rounds -> rounds >= 0 && rounds <= Limits.MOST_REPAIRS,
                            "the number of repairs must be from 0 to " + Limits.MOST_REPAIRS),
            optional("schema", TEXT, TaskRequest::schema, TaskRequest.Builder::schema)
                    .is(MASKED, KEYED, IMPORTED, SHOWN, NOT_IN_PLANS),
            optional("effort", TEXT, TaskRequest::effort, TaskRequest.Builder::effort)
                    .is(UNMASKED, KEYED, IMPORTED, SHOWN, IN_PLANS)
                    .requiring(
                            matching("[A-Za-z][\\w-]{0,31}"),
                            "the effort must be one word, such as low, medium or high"),
            optional("key", TEXT, TaskRequest::key, TaskRequest.Builder::key)
                    .is(MASKED, UNKEYED, LOCAL, SHOWN, NOT_IN_PLANS)
                    .requiring(
                            matching("(?=.*\\S)\\P{Cntrl}{1,1024}"),
                            "the key must be one line of 1 to 1024 characters"),
            optional("wait_for_quota", TIME, TaskRequest::waitForQuota, TaskRequest.Builder::waitForQuota)
                    .is(UNMASKED, UNKEYED, LOCAL, SHOWN, IN_PLANS)
                    .requiring(RequestOptions::isSensible, "the wait for quota" + SENSIBLE),
            valued("after", TEXTS, TaskRequest::after, TaskRequest.Builder::after)
                    .is(UNMASKED, KEYED, LOCAL, SHOWN, NOT_IN_PLANS),
            valued("labels", TABLE, TaskRequest::labels, (request, labels) -> labels.forEach(request::label))
                    .is(MASKED, UNKEYED, IMPORTED, SHOWN, IN_PLANS)
                    .requiring(labels -> labels.size() <= 100, "a task takes at most 100 labels")
                    .requiring(
                            labels -> labels.keySet().stream().allMatch(matching("\\w[\\w./-]{0,63}")),
                            "a label's name must be 1 to 64 letters, digits, dots, dashes, slashes and underscores")
                    .requiring(
                            labels -> labels.values().stream().allMatch(matching("\\P{Cntrl}{0,1024}")),
                            "a label's value must be one line of at most 1024 characters"),
            valued("continue", FLAG, TaskRequest::isContinuing, TaskRequest.Builder::continuing)
                    .is(UNMASKED, KEYED, LOCAL, SHOWN, NOT_IN_PLANS),
            valued("owns", TEXTS, TaskRequest::owns, TaskRequest.Builder::owns)
                    .is(UNMASKED, KEYED, IMPORTED, SHOWN, IN_PLANS)
                    .requiring(
                            paths -> paths.stream().noneMatch(path -> path.isEmpty() || path.contains("\0")),
                            "an owned path is empty; use . for the whole workspace"),
            valued("prove", FLAG, TaskRequest::isProving, TaskRequest.Builder::prove)
                    .is(UNMASKED, KEYED, LOCAL, SHOWN, IN_PLANS),
            valued("accept", someOf(Concern.Kind.class), TaskRequest::accept, TaskRequest.Builder::accept)
                    .is(UNMASKED, KEYED, LOCAL, SHOWN, IN_PLANS));

    private RequestOptions() {}

    /** The request with the secrets hidden in its masked options. */
    public static TaskRequest masked(TaskRequest request, UnaryOperator<String> mask) {
        TaskRequest.Builder masked = request.toBuilder();
        thatAre(MASKED).forEach(option -> option.copy(request, mask, masked));
        return masked.build();
    }

    /** What an imported request may choose. Where the task runs is for the caller to say, and a file can ask for the sandbox but never against it. */
    public static TaskRequest.Builder imported(TaskRequest foreign) {
        TaskRequest.Builder request = TaskRequest.builder("")
                .sandbox(foreign.sandbox().filter(on -> on).orElse(null));
        thatAre(IMPORTED).forEach(option -> option.copy(foreign, UnaryOperator.identity(), request));
        return request;
    }

    /** Sets the options that one object of a plan's file names. */
    public static void readFromPlan(Section plan, TaskRequest.Builder into) {
        thatAre(IN_PLANS).forEach(option -> option.read(plan, into));
    }

    private static Stream<Option<?>> thatAre(Enum<?> trait) {
        return ALL.stream().filter(option -> option.is(trait));
    }

    /** The expression is compiled only when a request is checked. */
    private static Predicate<String> matching(String expression) {
        return text -> text.matches(expression);
    }

    private static boolean isSensible(Duration time) {
        return time.compareTo(Duration.ofMillis(1)) >= 0 && time.compareTo(Duration.ofDays(365)) <= 0;
    }
}
