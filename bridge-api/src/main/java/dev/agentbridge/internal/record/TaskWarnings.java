package dev.agentbridge.internal.record;

import dev.agentbridge.internal.config.ConfigSource;

/** Puts warnings on tasks that have ended. Thread-safe. */
public record TaskWarnings(TaskRecords records, ConfigSource config) {

    public void add(String taskId, String warning) {
        String masked = OutputSanitizer.of(config.latestValid()).message(warning);
        records.update(taskId, task -> task.warn(masked));
    }
}
