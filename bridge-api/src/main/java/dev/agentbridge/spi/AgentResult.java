package dev.agentbridge.spi;

import static java.util.Objects.requireNonNull;

import dev.agentbridge.model.Failure;
import dev.agentbridge.model.Refusal;
import dev.agentbridge.model.Usage;
import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** How one run ended, as its output tells it. It is a failure unless the agent gave a finished answer. Immutable. */
public final class AgentResult {
    private final Builder values;

    private AgentResult(Builder values) {
        this.values = values;
    }

    /** Starts the result of a run that has said nothing yet. */
    public static Builder builder() {
        return new Builder();
    }

    /** Starts a copy of this result. */
    public Builder toBuilder() {
        return values.copy();
    }

    /** The answer, or the last thing said by an agent that did not finish. */
    public Optional<String> answer() {
        return values.answer.isBlank() ? Optional.empty() : Optional.of(values.answer);
    }

    /** Why the run failed; empty exactly when the agent signalled its end, had an answer and reported no failure. */
    public Optional<Failure> failure() {
        if (values.failure == null && (!values.finished || values.answer.isBlank())) {
            return Optional.of(new Failure(Failure.Cause.NO_OUTPUT, "the agent ended without a finished answer"));
        }
        return Optional.ofNullable(values.failure);
    }

    /** Whether the reported failure passes by itself, as a provider's outage or a rate limit does. */
    public boolean isRetryable() {
        return values.failure != null && values.retryable;
    }

    /** Whether the agent stopped at a time limit of its own. */
    public boolean timedOut() {
        return values.timedOut;
    }

    /** What was refused, in order, each once. */
    public List<Refusal> refusals() {
        return List.copyOf(values.refusals);
    }

    /** What the run consumed. */
    public Usage usage() {
        return values.usage;
    }

    /** The id by which the conversation can be resumed. */
    public Optional<String> conversationId() {
        return Optional.ofNullable(values.conversationId);
    }

    /** How long until a spent quota resets, where the agent says. */
    public Optional<Duration> retryAfter() {
        return Optional.ofNullable(values.retryAfter);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof AgentResult that && all().equals(that.all());
    }

    @Override
    public int hashCode() {
        return all().hashCode();
    }

    @Override
    public String toString() {
        return "AgentResult" + all();
    }

    private List<Object> all() {
        return List.of(
                answer(), failure(), isRetryable(), timedOut(), refusals(), usage(), conversationId(), retryAfter());
    }

    /** Collects a result while a run is read, in bounded memory. Not thread-safe. */
    public static final class Builder {
        private static final int MOST_REFUSALS = 1000;
        private static final int MOST_REFUSAL_TEXT = 4 << 20;
        private static final Pattern CONVERSATION_ID = Pattern.compile("\\w[\\w.:-]{0,199}");

        private final Set<Refusal> refusals = new LinkedHashSet<>();
        private int refusalText;
        private String answer = "";
        private boolean finished;
        private boolean timedOut;
        private boolean retryable;
        private @Nullable Failure failure;
        private Usage usage = Usage.NONE;
        private @Nullable String conversationId;
        private @Nullable Duration retryAfter;

        private Builder() {}

        /** Replaces the last thing that the agent said. */
        public Builder answer(String answer) {
            this.answer = requireNonNull(answer);
            return this;
        }

        /** Records the agent's own sign that its answer is finished. An exit code is no such sign. */
        public Builder finished(boolean finished) {
            this.finished = finished;
            return this;
        }

        /** Records a failure that trying again will not cure, or with null takes any failure back. */
        public Builder failure(@Nullable Failure failure) {
            this.failure = failure;
            this.retryable = false;
            return this;
        }

        /** Records a failure that passes by itself, such as a provider's outage or a rate limit. */
        public Builder retryableFailure(Failure failure) {
            this.failure = requireNonNull(failure);
            this.retryable = true;
            return this;
        }

        /** Records that the agent stopped at a time limit of its own. */
        public Builder timedOut(boolean timedOut) {
            this.timedOut = timedOut;
            return this;
        }

        /** Adds a refusal, unless an equal one is there, or a thousand others, or four million characters of them. */
        public Builder addRefusal(Refusal refusal) {
            if (refusals.size() < MOST_REFUSALS && refusalText < MOST_REFUSAL_TEXT && refusals.add(refusal)) {
                refusalText += refusal.target().length()
                        + refusal.resources().stream().mapToInt(String::length).sum();
            }
            return this;
        }

        /** Replaces all refusals. */
        public Builder refusals(List<Refusal> refusals) {
            this.refusals.clear();
            refusalText = 0;
            refusals.forEach(this::addRefusal);
            return this;
        }

        /** Replaces the total usage. */
        public Builder usage(Usage usage) {
            this.usage = requireNonNull(usage);
            return this;
        }

        /** Records the conversation's id. One that could pass for an option or a path is ignored. */
        public Builder conversationId(String conversationId) {
            if (!conversationId.equals(this.conversationId)
                    && CONVERSATION_ID.matcher(conversationId).matches()) {
                this.conversationId = conversationId;
            }
            return this;
        }

        /** Records how long until a spent quota resets. */
        public Builder retryAfter(@Nullable Duration retryAfter) {
            this.retryAfter = retryAfter;
            return this;
        }

        /** The result so far. The builder can be used further without affecting it. */
        public AgentResult build() {
            return new AgentResult(copy());
        }

        private Builder copy() {
            Builder copy = new Builder()
                    .answer(answer)
                    .finished(finished)
                    .timedOut(timedOut)
                    .failure(failure)
                    .refusals(List.copyOf(refusals))
                    .usage(usage)
                    .retryAfter(retryAfter);
            copy.conversationId = conversationId;
            copy.retryable = retryable;
            return copy;
        }
    }
}
