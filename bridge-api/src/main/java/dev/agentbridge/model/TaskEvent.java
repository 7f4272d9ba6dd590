package dev.agentbridge.model;

/**
 * Something that happened while a task ran. Events are immutable. More kinds will be added, so ignore those you do not
 * know.
 */
public interface TaskEvent {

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
