package dev.agentbridge.internal.request;

import com.fasterxml.jackson.databind.JsonNode;
import dev.agentbridge.internal.config.Section;
import dev.agentbridge.model.TaskRequest;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/**
 * One option of a request. Immutable.
 *
 * @param name its key in a plan and, with its type's suffix, its field in JSON
 * @param value gives nothing where the option is not set
 * @param limits each gives what is wrong with a value
 */
record Option<T>(
        String name,
        OptionType<T> type,
        Function<TaskRequest, Optional<T>> value,
        BiConsumer<TaskRequest.Builder, T> setter,
        Set<Enum<?>> traits,
        List<Function<T, Optional<String>>> limits) {

    /** Whether its text is searched for secrets before anybody sees it. */
    enum Masking {
        MASKED,
        UNMASKED
    }

    /** Whether a request with the same key must have the same value. What reaches neither the agent nor the checks need not. */
    enum Keying {
        KEYED,
        UNKEYED
    }

    /** Whether an imported file may choose it. The owner must then be shown it before approving. */
    enum Importing {
        IMPORTED,
        LOCAL
    }

    /** Whether a task's JSON has it. */
    enum Showing {
        SHOWN,
        HIDDEN
    }

    /** Whether a plan's file can set it by its name. */
    enum Planning {
        IN_PLANS,
        NOT_IN_PLANS
    }

    /** An option that has yet to say how it is treated, and cannot be listed until it has. */
    record Draft<T>(
            String name,
            OptionType<T> type,
            Function<TaskRequest, Optional<T>> value,
            BiConsumer<TaskRequest.Builder, T> setter) {
        Option<T> is(Masking masking, Keying keying, Importing importing, Showing showing, Planning planning) {
            return new Option<>(
                    name, type, value, setter, Set.of(masking, keying, importing, showing, planning), List.of());
        }
    }

    static <T> Draft<T> optional(
            String name,
            OptionType<T> type,
            Function<TaskRequest, Optional<T>> value,
            BiConsumer<TaskRequest.Builder, T> setter) {
        return new Draft<>(name, type, value, setter);
    }

    /** An option that always has a value. An empty list or table, and false, count as not set. */
    static <T> Draft<T> valued(
            String name,
            OptionType<T> type,
            Function<TaskRequest, T> value,
            BiConsumer<TaskRequest.Builder, T> setter) {
        return new Draft<>(
                name,
                type,
                request -> Optional.of(value.apply(request))
                        .filter(given -> !type.writer().apply(given).equals(type.unset())),
                setter);
    }

    Option<T> requiring(Predicate<T> holds, String otherwise) {
        Function<T, Optional<String>> limit = given -> holds.test(given) ? Optional.empty() : Optional.of(otherwise);
        return new Option<>(
                name,
                type,
                value,
                setter,
                traits,
                Stream.concat(limits.stream(), Stream.of(limit)).toList());
    }

    boolean is(Enum<?> trait) {
        return traits.contains(trait);
    }

    String field() {
        return name + type.suffix();
    }

    Optional<JsonNode> write(TaskRequest request) {
        return value.apply(request).map(type.writer());
    }

    void read(JsonNode request, TaskRequest.Builder into) {
        if (request.hasNonNull(field())) {
            setter.accept(into, type.reader().apply(request.get(field())));
        }
    }

    void read(Section plan, TaskRequest.Builder into) {
        type.inPlan().apply(plan, name).ifPresent(given -> setter.accept(into, given));
    }

    void copy(TaskRequest from, UnaryOperator<String> mask, TaskRequest.Builder into) {
        value.apply(from).ifPresent(given -> setter.accept(into, type.masking().apply(given, mask)));
    }

    Stream<String> problems(TaskRequest request) {
        return value.apply(request).stream()
                .flatMap(given -> limits.stream().flatMap(limit -> limit.apply(given).stream()));
    }
}
