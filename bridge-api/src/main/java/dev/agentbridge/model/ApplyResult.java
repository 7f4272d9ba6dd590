package dev.agentbridge.model;

import static java.util.stream.Collectors.joining;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** The end of an apply or a check. There are exactly these two, and both are immutable. */
public sealed interface ApplyResult {

    /** Whether this is {@link Applied}: the changes are in or, after a check, could be. */
    default boolean passed() {
        return this instanceof Applied;
    }

    /** Every change was applied or, after a check, would be. */
    final class Applied implements ApplyResult {
        private final List<Change> changes;

        /** Copies the list. */
        public Applied(List<Change> changes) {
            this.changes = List.copyOf(changes);
        }

        /** What was applied. */
        public List<Change> changes() {
            return changes;
        }

        @Override
        public boolean equals(@Nullable Object other) {
            return other instanceof Applied that && changes.equals(that.changes);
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
