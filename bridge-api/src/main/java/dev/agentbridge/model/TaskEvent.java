package dev.agentbridge.model;

import java.time.Instant;
import java.util.Optional;

/**
 * Something that happened while a task ran. Events are immutable. More kinds will be added, so ignore those you do not
 * know.
 */
public interface TaskEvent {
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
     */
    record StatusChanged(Task task) implements TaskEvent {}

    /**
     * The agent said something.
     *
     * @param text a progress note or the answer
     */
    record Message(String text) implements TaskEvent {}

    /**
     * The agent started a command, or reported one that it ran.
     *
     * @param command the command's text
     */
    record Command(String command) implements TaskEvent {}

    /**
     * A command ended: the agent's, where the agent tells, or a setup or verify command.
     *
     * @param command the command's text
     * @param exitCode what it exited with
     */
    record CommandExit(String command, int exitCode) implements TaskEvent {}

    /**
     * One of the owner's setup commands started.
     *
     * @param command the command's text
     */
    record Setup(String command) implements TaskEvent {}

    /**
     * The verify command started.
     *
     * @param command the command's text
     */
    record Verify(String command) implements TaskEvent {}

    /**
     * The agent changed a file.
     *
     * @param path the file, as the agent names it
     */
    record FileChange(String path) implements TaskEvent {}

    /**
     * The agent was refused something. The finished task has the complete list, often with more detail.
     *
     * @param refusal what was refused
     */
    record Refused(Refusal refusal) implements TaskEvent {}

    /**
     * The agent is being held for the owner's answer.
     *
     * @param request what it asks for
     */
    record Waiting(HeldRequest request) implements TaskEvent {}

    /**
     * A request of the agent's got its answer.
     *
     * @param call what it asked for
     * @param requestId the {@link HeldRequest#id()}; empty for a request that was answered without being held
     * @param allowed whether the call may run
     * @param by where the answer came from
     */
    record Answered(Refusal call, Optional<String> requestId, boolean allowed, By by) implements TaskEvent {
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
     */
    record QuotaWait(Instant until) implements TaskEvent {}

    /**
     * The result failed its checks, and goes back to the agent.
     *
     * @param round which repair this is, counted from 1
     * @param reason what failed, on one line
     */
    record Repair(int round, String reason) implements TaskEvent {}

    /**
     * The agent reported what it has consumed.
     *
     * @param usage the total so far
     */
    record UsageReport(Usage usage) implements TaskEvent {}

    /**
     * Something went wrong that did not end the task.
     *
     * @param message what it was
     */
    record Warning(String message) implements TaskEvent {}
}
