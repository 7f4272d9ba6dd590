package dev.agentbridge.model;

import static java.util.stream.Collectors.joining;

import java.util.List;

/** The end of an apply or a check. There are exactly these two, and both are immutable. */
public sealed interface ApplyResult {

    /** Whether this is {@link Applied}. */
    default boolean isApplied() {
        return this instanceof Applied;
    }

    /**
     * Every change was applied or, after a check, would be.
     *
     * @param changes what was applied
     */
    record Applied(List<Change> changes) implements ApplyResult {
        /** Copies the list. */
        public Applied {
            changes = List.copyOf(changes);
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
