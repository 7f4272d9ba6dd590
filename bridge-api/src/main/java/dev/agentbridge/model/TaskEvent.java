package dev.agentbridge.model;

import java.time.Instant;
import java.util.Optional;

/**
 * Something that happened while a task ran. Events are immutable. More kinds will be added, so ignore those you do not
 * know.
 */
public interface TaskEvent {
    /**
     * Where and when an event happened. Every event that a listener gets has been stamped.
     *
     * @param taskId the id of its task
     * @param at its time, by the bridge's clock
     */
    record Stamp(String taskId, Instant at) {
        /** That of an event which an adapter has just made. */
        public static final Stamp NONE = new Stamp("", Instant.EPOCH);
    }

    /** Its task and its time. */
    Stamp stamp();

    /** The id of its task. */
    default String taskId() {
        return stamp().taskId();
    }

    /** When it happened. */
    default Instant at() {
        return stamp().at();
    }

    /**
     * What happened, in a few words for a list of progress. It is empty for a change of status, a wait for quota and a report of
     * usage, which the task itself shows better. It holds the agent's text: show it through {@link SafeText}.
     */
    default Optional<String> summary() {
        return EventSummary.of(this);
    }

    /**
     * The task was stored with a new status.
     *
     * @param task the task at that moment
     * @param stamp its task and its time
     */
    record StatusChanged(Task task, Stamp stamp) implements TaskEvent {
        /** An event that the bridge has yet to stamp. */
        public StatusChanged(Task task) {
            this(task, Stamp.NONE);
        }
    }

    /**
     * The agent said something.
     *
     * @param text a progress note or the answer
     * @param stamp its task and its time
     */
    record Message(String text, Stamp stamp) implements TaskEvent {
        /** An event that the bridge has yet to stamp. */
        public Message(String text) {
            this(text, Stamp.NONE);
        }
    }

    /**
     * The agent started a command, or reported one that it ran.
     *
     * @param command the command's text
     * @param stamp its task and its time
     */
    record Command(String command, Stamp stamp) implements TaskEvent {
        /** An event that the bridge has yet to stamp. */
        public Command(String command) {
            this(command, Stamp.NONE);
        }
    }

    /**
     * A command ended: the agent's, where the agent tells, or a setup or verify command.
     *
     * @param command the command's text
     * @param exitCode what it exited with
     * @param stamp its task and its time
     */
    record CommandExit(String command, int exitCode, Stamp stamp) implements TaskEvent {
        /** An event that the bridge has yet to stamp. */
        public CommandExit(String command, int exitCode) {
            this(command, exitCode, Stamp.NONE);
        }
    }

    /**
     * One of the owner's setup commands started.
     *
     * @param command the command's text
     * @param stamp its task and its time
     */
    record Setup(String command, Stamp stamp) implements TaskEvent {
        /** An event that the bridge has yet to stamp. */
        public Setup(String command) {
            this(command, Stamp.NONE);
        }
    }

    /**
     * The verify command started.
     *
     * @param command the command's text
     * @param stamp its task and its time
     */
    record Verify(String command, Stamp stamp) implements TaskEvent {
        /** An event that the bridge has yet to stamp. */
        public Verify(String command) {
            this(command, Stamp.NONE);
        }
    }

    /**
     * The agent changed a file.
     *
     * @param path the file, as the agent names it
     * @param stamp its task and its time
     */
    record FileChange(String path, Stamp stamp) implements TaskEvent {
        /** An event that the bridge has yet to stamp. */
        public FileChange(String path) {
            this(path, Stamp.NONE);
        }
    }

    /**
     * The agent was refused something. The finished task has the complete list, often with more detail.
     *
     * @param refusal what was refused
     * @param stamp its task and its time
     */
    record Refused(Refusal refusal, Stamp stamp) implements TaskEvent {
        /** An event that the bridge has yet to stamp. */
        public Refused(Refusal refusal) {
            this(refusal, Stamp.NONE);
        }
    }

    /**
     * The agent is being held for the owner's answer.
     *
     * @param request what it asks for
     * @param stamp its task and its time
     */
    record Waiting(HeldRequest request, Stamp stamp) implements TaskEvent {
        /** An event that the bridge has yet to stamp. */
        public Waiting(HeldRequest request) {
            this(request, Stamp.NONE);
        }
    }

    /**
     * A request of the agent's got its answer.
     *
     * @param call what it asked for
     * @param requestId the {@link HeldRequest#id()}; empty for a request that was answered without being held
     * @param allowed whether the call may run
     * @param by where the answer came from
     * @param stamp its task and its time
     */
    record Answered(Refusal call, Optional<String> requestId, boolean allowed, By by, Stamp stamp)
            implements TaskEvent {
        /** An event that the bridge has yet to stamp. */
        public Answered(Refusal call, Optional<String> requestId, boolean allowed, By by) {
            this(call, requestId, allowed, by, Stamp.NONE);
        }

        /** Where an answer comes from. */
        public enum By {
            /** The owner, or the approval handler that stands for them. */
            OWNER,
            /** A standing rule. */
            RULE,
            /** Nobody: the request expired or was withdrawn. */
            NOBODY
        }
    }

    /**
     * Every agent is out of quota, so the task goes back into the queue.
     *
     * @param until when it will try again
     * @param stamp its task and its time
     */
    record QuotaWait(Instant until, Stamp stamp) implements TaskEvent {
        /** An event that the bridge has yet to stamp. */
        public QuotaWait(Instant until) {
            this(until, Stamp.NONE);
        }
    }

    /**
     * The result failed its checks, and goes back to the agent.
     *
     * @param round which repair this is, counted from 1
     * @param reason what failed, on one line
     * @param stamp its task and its time
     */
    record Repair(int round, String reason, Stamp stamp) implements TaskEvent {
        /** An event that the bridge has yet to stamp. */
        public Repair(int round, String reason) {
            this(round, reason, Stamp.NONE);
        }
    }

    /**
     * The agent reported what it has consumed.
     *
     * @param usage the total so far
     * @param stamp its task and its time
     */
    record UsageReport(Usage usage, Stamp stamp) implements TaskEvent {
        /** An event that the bridge has yet to stamp. */
        public UsageReport(Usage usage) {
            this(usage, Stamp.NONE);
        }
    }

    /**
     * Something went wrong that did not end the task.
     *
     * @param message what it was
     * @param stamp its task and its time
     */
    record Warning(String message, Stamp stamp) implements TaskEvent {
        /** An event that the bridge has yet to stamp. */
        public Warning(String message) {
            this(message, Stamp.NONE);
        }
    }
}
