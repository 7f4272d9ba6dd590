package dev.agentbridge.internal.store;

import java.nio.file.Path;

/** Where each thing lives in the state directory, apart from what {@link FileTaskStore} keeps. */
public record StateDirectory(Path root) {

    public Path log(String taskId, String stream) {
        return root.resolve("logs").resolve(taskId + "." + stream);
    }

    public Path worktrees() {
        return root.resolve("worktrees");
    }

    public Path isolationNotes() {
        return root.resolve("isolation");
    }

    public Path taskLock(String taskId) {
        return root.resolve("locks").resolve(taskId);
    }

    /** The file that holds the id of the task's held request that was last shown to the owner. */
    public Path shownRequest(String taskId) {
        return root.resolve("shown").resolve(taskId);
    }

    public Path supervisors() {
        return root.resolve("supervisors");
    }

    public Path processes() {
        return root.resolve("processes");
    }

    public Path probes() {
        return root.resolve("probes");
    }

    public Path cooldown(String profile) {
        return root.resolve("cooldowns").resolve(profile);
    }

    public Path scratch() {
        return root.resolve("scratch");
    }
}
