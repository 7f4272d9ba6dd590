package dev.agentbridge.model;

import static java.util.stream.Collectors.joining;

import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The end of an apply or a check. There are exactly these two, and both are immutable. */
public sealed interface ApplyResult {

    /** Whether this is {@link Applied}: the changes are in or, after a check, could be. */
    default boolean passed() {
        return this instanceof Applied;
    }

    /** Every change that was asked for was applied or, after a check, would be. */
    final class Applied implements ApplyResult {
        private final List<Change> changes;
        private final Optional<String> commit;

        /** Changes that were not committed. Copies the list. */
        public Applied(List<Change> changes) {
            this(changes, Optional.empty());
        }

        /** Copies the list. */
        public Applied(List<Change> changes, Optional<String> commit) {
            this.changes = List.copyOf(changes);
            this.commit = commit;
        }

        /** The id of the commit that was made, if one was. */
        public Optional<String> commit() {
            return commit;
        }

        /** What was applied. */
        public List<Change> changes() {
            return changes;
        }

        @Override
        public boolean equals(@Nullable Object other) {
            return other instanceof Applied that && changes.equals(that.changes) && commit.equals(that.commit);
        }

        @Override
        public int hashCode() {
            return changes.hashCode();
        }

        @Override
        public String toString() {
            return changes.stream().map(Change::path).collect(joining(", ", "Applied ", ""));
        }
    }

    /**
     * Nothing was applied, and the checkout is as it was.
     *
     * @param obstacles every reason that was found
     */
    record Refused(List<Obstacle> obstacles) implements ApplyResult {
        /** Copies the list. */
        public Refused {
            obstacles = List.copyOf(obstacles);
        }

        @Override
        public String toString() {
            return obstacles.stream()
                    .map(obstacle -> obstacle.message() + (obstacle.paths().isEmpty() ? "" : " " + obstacle.paths()))
                    .collect(joining("; ", "Refused: ", ""));
        }
    }
}
