package dev.agentbridge.model;

import static java.util.Objects.requireNonNull;

import java.util.List;
import java.util.Locale;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** An action that an agent was not allowed to take. Its text is the agent's: show it through {@link SafeText}. Immutable. */
public final class Refusal {

    /** The action of running a shell command. */
    public static final String COMMAND = "command";

    /** The action of changing a file. */
    public static final String EDIT = "edit";

    /** The action of reading a file. */
    public static final String READ = "read";

    /** The action of using the network. */
    public static final String NETWORK = "network";

    /** The action of connecting to a host from inside the bridge's sandbox. The target is the host's name. */
    public static final String HOST = "host";

    /** The action of calling any other tool. */
    public static final String TOOL = "tool";

    /** The {@link #permission()} of a call that one of the bridge's own standing rules denied. */
    public static final String STANDING_RULE = "standing rule";

    /** How a refusal came about. */
    public enum Reason {
        /** The agent reported that it needed an approval, and had none. */
        NEEDS_APPROVAL,
        /** The agent reported that one of the owner's rules forbids it. No grant overrides that. */
        DENIED_BY_RULE,
        /** The owner declined it while the agent waited. */
        DECLINED,
        /** It was inferred from a command's output, and may be an ordinary failure. */
        SUSPECTED
    }

    private final String action;
    private final String target;
    private final Reason reason;
    private final String permission;
    private final List<String> resources;

    private Refusal(String action, String target, Reason reason, String permission, List<String> resources) {
        this.action = requireNonNull(action);
        this.target = requireNonNull(target);
        this.reason = requireNonNull(reason);
        this.permission = requireNonNull(permission);
        this.resources = List.copyOf(resources);
    }

    /** A refusal for want of an approval. */
    public static Refusal of(String action, String target) {
        return new Refusal(action, target, Reason.NEEDS_APPROVAL, "", List.of());
    }

    /** This refusal with another reason. */
    public Refusal withReason(Reason reason) {
        return new Refusal(action, target, reason, permission, resources);
    }

    /** This refusal with what the agent needed, in its own terms, from which its adapter works out the grants. */
    public Refusal withNeed(String permission, List<String> resources) {
        return new Refusal(action, target, reason, permission, resources);
    }

    /** The kind of action: one of this class's constants, or a word of the adapter's own. */
    public String action() {
        return action;
    }

    /** The command, path, address or tool; empty when the agent did not say. */
    public String target() {
        return target;
    }

    /** How the refusal came about. */
    public Reason reason() {
        return reason;
    }

    /** Whether it was only inferred. A suspected refusal never fails a task. */
    public boolean isSuspected() {
        return reason == Reason.SUSPECTED;
    }

    /** Whether the owner has refused it already, by declining it or by a standing rule, so that it does not wait in the queue. */
    public boolean isAnswered() {
        return reason == Reason.DECLINED || (reason == Reason.DENIED_BY_RULE && permission.equals(STANDING_RULE));
    }

    /** The agent's name for the permission that it lacked, or empty. */
    public String permission() {
        return permission;
    }

    /** The exact commands or paths that the permission was needed for; empty when they are not known exactly. */
    public List<String> resources() {
        return resources;
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Refusal that
                && action.equals(that.action)
                && target.equals(that.target)
                && reason == that.reason
                && permission.equals(that.permission)
                && resources.equals(that.resources);
    }

    @Override
    public int hashCode() {
        return Objects.hash(action, target, reason, permission, resources);
    }

    /** One line for the owner. Its mark comes first, where a long or crafted target cannot hide or fake it. Show it through {@link SafeText}. */
    public String summary() {
        String mark = reason == Reason.NEEDS_APPROVAL
                ? ""
                : "(" + reason.name().toLowerCase(Locale.ROOT).replace('_', ' ') + ") ";
        return mark + action + ": " + (target.isEmpty() ? "(not named)" : target);
    }

    @Override
    public String toString() {
        return action + " " + (target.isEmpty() ? "(not named)" : target)
                + switch (reason) {
                    case NEEDS_APPROVAL -> "";
                    case DENIED_BY_RULE -> " (denied by a rule)";
                    case DECLINED -> " (declined)";
                    case SUSPECTED -> " (suspected)";
                };
    }
}
