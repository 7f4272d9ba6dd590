package dev.agentbridge.internal.record;

import static java.util.Comparator.comparing;
import static java.util.stream.Collectors.toSet;

import dev.agentbridge.internal.config.Config;
import dev.agentbridge.internal.config.Limits;
import dev.agentbridge.internal.mask.Masker;
import dev.agentbridge.internal.request.RequestOptions;
import dev.agentbridge.model.Refusal;
import dev.agentbridge.model.TaskEvent;
import dev.agentbridge.model.TaskRequest;
import dev.agentbridge.spi.AgentResult;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** Masks and bounds whatever an agent produced, on its way to a record or a listener. */
public record OutputSanitizer(Masker masker, Limits limits) {
    private static final int LONGEST_LINE = 8192;
    private static final int LONGEST_MESSAGE = 2000;

    private static final int LONGEST_NAME = 64;
    private static final int MOST_RESOURCES = 50;

    public static OutputSanitizer of(Config config) {
        return new OutputSanitizer(config.masker(), config.limits());
    }

    /** The change that puts an agent's answer, refusals and usage on a record. */
    public Consumer<TaskRecord> recordResult(AgentResult result, List<Refusal> heldAndNotAllowed) {
        Optional<String> answer = result.answer().map(this::response);
        Consumer<TaskRecord> report = task -> task.work().report(answer, result.usage(), result.conversationId());
        return report.andThen(recordRefusals(Stream.concat(heldAndNotAllowed.stream(), result.refusals().stream())
                .toList()));
    }

    /** The change that replaces a record's refusals. Past the limit, certain refusals are kept before suspected ones. */
    public Consumer<TaskRecord> recordRefusals(List<Refusal> found) {
        List<Refusal> all = found.stream().map(this::refusal).distinct().toList();
        Set<Refusal> kept = all.stream()
                .sorted(comparing(Refusal::isSuspected))
                .limit(limits.refusals())
                .collect(toSet());
        return task -> {
            task.work().replaceRefusals(all.stream().filter(kept::contains).toList());
            if (kept.size() < all.size()) {
                task.warn("only " + kept.size() + " refusals are kept; limits.refusals sets this");
            }
        };
    }

    public TaskRequest request(TaskRequest request) {
        return RequestOptions.masked(request, masker::mask);
    }

    public String response(String text) {
        return masker.mask(text, (int) limits.responseBytes());
    }

    public String message(String text) {
        return masker.mask(text, LONGEST_MESSAGE);
    }

    /** A refusal whose text had to be altered loses its resources, since no exact grant could be shown for it. */
    public Refusal refusal(Refusal raw) {
        String target = masker.mask(raw.target(), LONGEST_LINE);
        boolean exact = target.equals(raw.target())
                && raw.resources().size() <= MOST_RESOURCES
                && raw.resources().stream()
                        .allMatch(resource ->
                                masker.mask(resource, Limits.LONGEST_GRANT).equals(resource));
        return Refusal.of(masker.mask(raw.action(), LONGEST_NAME), target)
                .withReason(raw.reason())
                .withNeed(masker.mask(raw.permission(), LONGEST_NAME), exact ? raw.resources() : List.of());
    }

    /** The event as a listener may see it; empty for a kind that only the bridge itself may send. */
    public Optional<TaskEvent> event(TaskEvent raw) {
        if (raw instanceof TaskEvent.Message said) {
            return Optional.of(new TaskEvent.Message(response(said.text())));
        } else if (raw instanceof TaskEvent.Command ran) {
            return Optional.of(new TaskEvent.Command(masker.mask(ran.command(), LONGEST_LINE)));
        } else if (raw instanceof TaskEvent.CommandExit exit) {
            return Optional.of(new TaskEvent.CommandExit(masker.mask(exit.command(), LONGEST_LINE), exit.exitCode()));
        } else if (raw instanceof TaskEvent.FileChange changed) {
            return Optional.of(new TaskEvent.FileChange(masker.mask(changed.path(), LONGEST_LINE)));
        } else if (raw instanceof TaskEvent.Refused refused) {
            return Optional.of(new TaskEvent.Refused(refusal(refused.refusal())));
        }
        return Optional.of(raw).filter(TaskEvent.UsageReport.class::isInstance);
    }
}
