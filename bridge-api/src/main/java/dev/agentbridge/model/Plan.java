package dev.agentbridge.model;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Steps that run side by side as their dependencies allow. Immutable; it is validated when it is read or run. A plan grants
 * nothing, and cannot turn the sandbox off.
 */
public final class Plan {
    private final String name;
    private final List<Step> steps;
    private final @Nullable String verify;

    private Plan(Builder values) {
        this.name = values.name;
        this.steps = List.copyOf(values.steps);
        this.verify = values.verify;
    }

    /** Starts a plan. Its name keeps its tasks apart from those of other plans in the workspace. */
    public static Builder builder(String name) {
        return new Builder(name);
    }

    /** The name, which each of its tasks has as the label {@code plan}. */
    public String name() {
        return name;
    }

    /** The steps, in the order in which they were added. */
    public List<Step> steps() {
        return steps;
    }

    /** What must pass on the merged work of several last steps. */
    public Optional<String> verify() {
        return Optional.ofNullable(verify);
    }

    /**
     * One step. Immutable.
     *
     * @param id its name in the plan, which its tasks have as the label {@code step}
     * @param request what to do. All steps need one workspace and a worktree, and the plan sets their key and where they start
     * @param after the ids of the steps whose merged changes it starts from
     */
    public record Step(String id, TaskRequest request, List<String> after) {
        /** Copies the list. */
        public Step {
            after = List.copyOf(after);
        }
    }

    /** Collects a plan. Not thread-safe. */
    public static final class Builder {
        private final String name;
        private final List<Step> steps = new ArrayList<>();
        private @Nullable String verify;

        private Builder(String name) {
            this.name = requireNonNull(name);
        }

        /** Adds a step that comes after the steps with these ids, which may be added later. */
        public Builder step(String id, TaskRequest request, String... after) {
            steps.add(new Step(requireNonNull(id), requireNonNull(request), List.of(after)));
            return this;
        }

        /**
         * Sets the command that verifies the merged work of several last steps. The default is the one that those steps
         * share, or else the workspace's. A step's own command is in its request.
         */
        public Builder verify(@Nullable String command) {
            this.verify = command;
            return this;
        }

        /** The plan. The builder can be used further without affecting it. */
        public Plan build() {
            return new Plan(this);
        }
    }
}
