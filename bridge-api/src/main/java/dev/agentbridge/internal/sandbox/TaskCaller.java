package dev.agentbridge.internal.sandbox;

import dev.agentbridge.internal.os.Patience;
import dev.agentbridge.internal.task.TaskRecord;
import java.util.function.Consumer;

/**
 * The task for which a process is started.
 *
 * @param warnings takes what should be put on the task
 * @param crossings takes what the process tries to do outside its sandbox
 */
public record TaskCaller(TaskRecord task, Consumer<String> warnings, Patience patience, Crossings crossings) {}
