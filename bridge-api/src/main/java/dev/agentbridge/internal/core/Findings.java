package dev.agentbridge.internal.core;

import static java.util.Comparator.comparing;
import static java.util.stream.Collectors.toSet;

import dev.agentbridge.internal.config.Config;
import dev.agentbridge.internal.config.GrantForm;
import dev.agentbridge.internal.config.Limits;
import dev.agentbridge.internal.mask.Masker;
import dev.agentbridge.internal.store.TaskRecord;
import dev.agentbridge.model.Refusal;
import dev.agentbridge.model.TaskEvent;
import dev.agentbridge.spi.AgentResult;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** Masks and bounds whatever an agent produced, on its way to a record or a listener. */
record Findings(Masker masker, Limits limits) {
    static final int LONGEST_LINE = 8192;
    static final int LONGEST_MESSAGE = 2000;

    private static final int LONGEST_NAME = 64;
    private static final int MOST_RESOURCES = 50;

    static Findings of(Config config) {
        return new Findings(config.masker(), config.limits());
    }

    static String survivorWarning(String survivor) {
        return "a process of this task could not be stopped: " + survivor;
    }

    /** Puts the agent's answer, refusals and usage on the record. */
    void record(TaskRecord task, AgentResult result, List<Refusal> heldAndNotAllowed) {
        task.response = result.answer().map(this::response).orElse(null);
        task.attemptUsage = result.usage();
        task.conversationId = result.conversationId().orElse(null);
        refuse(
                task,
                Stream.concat(heldAndNotAllowed.stream(), result.refusals().stream())
                        .toList());
    }

    /** Replaces the record's refusals. Past the limit, those that are certain are kept first. */
    void refuse(TaskRecord task, List<Refusal> found) {
        List<Refusal> all = found.stream().map(this::refusal).distinct().toList();
        Set<Refusal> kept = all.stream()
                .sorted(comparing(Refusal::isSuspected))
                .limit(limits.refusals())
                .collect(toSet());
        task.refusals = all.stream().filter(kept::contains).toList();
        if (kept.size() < all.size()) {
            task.warn("only " + kept.size() + " refusals are kept; limits.refusals sets this");
        }
    }

    String response(String text) {
        return masker.mask(text, (int) limits.responseBytes());
    }

    String message(String text) {
        return masker.mask(text, LONGEST_MESSAGE);
    }

    /** A refusal whose text had to be altered loses its resources, since no exact grant could be shown for it. */
    Refusal refusal(Refusal raw) {
        String target = masker.mask(raw.target(), LONGEST_LINE);
        boolean exact = target.equals(raw.target())
                && raw.resources().size() <= MOST_RESOURCES
                && raw.resources().stream()
                        .allMatch(resource ->
                                masker.mask(resource, GrantForm.LONGEST_VALUE).equals(resource));
        return Refusal.of(masker.mask(raw.action(), LONGEST_NAME), target)
                .withReason(raw.reason())
                .withNeed(masker.mask(raw.permission(), LONGEST_NAME), exact ? raw.resources() : List.of());
    }

    /** The event as a listener may see it; empty for a kind that an adapter has no business sending. */
    Optional<TaskEvent> event(TaskEvent raw) {
        if (raw instanceof TaskEvent.Message said) {
            return Optional.of(new TaskEvent.Message(response(said.text())));
        } else if (raw instanceof TaskEvent.Command ran) {
            return Optional.of(new TaskEvent.Command(masker.mask(ran.command(), LONGEST_LINE)));
        } else if (raw instanceof TaskEvent.FileChange changed) {
            return Optional.of(new TaskEvent.FileChange(masker.mask(changed.path(), LONGEST_LINE)));
        } else if (raw instanceof TaskEvent.Refused refused) {
            return Optional.of(new TaskEvent.Refused(refusal(refused.refusal())));
        }
        return Optional.of(raw).filter(TaskEvent.UsageReport.class::isInstance);
    }
}
