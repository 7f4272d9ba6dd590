package dev.agentbridge.internal.sandbox;

import dev.agentbridge.internal.os.Patience;
import dev.agentbridge.internal.record.TaskRecord;
import dev.agentbridge.model.Remedy;
import dev.agentbridge.model.TaskEvent;
import java.util.function.Consumer;

/**
 * The task for which a process is started.
 *
 * @param warnings takes what should be put on the task
 * @param questions takes what the process tries to do outside its sandbox
 * @param events takes the start and the end of the owner's commands
 * @param remedies takes what a warning advises
 */
public record TaskCaller(
        TaskRecord task,
        Consumer<String> warnings,
        Patience patience,
        SandboxQuestions questions,
        Consumer<TaskEvent> events,
        Consumer<Remedy> remedies) {
    /** A caller whose commands are no part of a run, and so have no events. */
    public TaskCaller(TaskRecord task, Consumer<String> warnings, Patience patience, SandboxQuestions questions) {
        this(task, warnings, patience, questions, event -> {}, remedy -> {});
    }

    /** The same caller, for a process whose attempts to leave its box are refused with no word to the owner. */
    TaskCaller unasked() {
        return new TaskCaller(task, warnings, patience, UnattendedSandboxQuestions.silent());
    }
}
