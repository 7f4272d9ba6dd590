package dev.agentbridge.internal.record;

import dev.agentbridge.internal.config.ConfigSource;

/** Puts warnings on tasks that have ended. Thread-safe. */
public final class TaskWarnings {

    private final TaskRecords records;
    private final ConfigSource config;

    public TaskWarnings(TaskRecords records, ConfigSource config) {
        this.records = records;
        this.config = config;
    }

    public void add(String taskId, String warning) {
        String masked = OutputSanitizer.of(config.latestValid()).message(warning);
        records.update(taskId, task -> task.warn(masked));
    }
}
