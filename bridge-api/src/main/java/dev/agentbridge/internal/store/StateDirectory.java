package dev.agentbridge.internal.store;

import java.nio.file.Path;
import java.util.HexFormat;
import java.util.Optional;

/** Where each thing lives in the state directory, apart from what {@link FileTaskStore} keeps. */
public record StateDirectory(Path root) {

    public Path log(String taskId, String stream) {
        return root.resolve("logs").resolve(taskId + "." + stream);
    }

    /** The file that a running agent was given as an argument. */
    public Path launchFile(String taskId) {
        return log(taskId, "argument");
    }

    public Path events(String taskId) {
        return log(taskId, "events");
    }

    /** One file for each request's key, which lists the tasks that were submitted with it. */
    public Path keys() {
        return root.resolve("keys");
    }

    public Path plans() {
        return root.resolve("plans");
    }

    public Path keyLock(String digest) {
        return root.resolve("locks").resolve("key-" + digest);
    }

    /** The rules and settings that the bridge keeps for the owner. */
    public Path remembered() {
        return root.resolve("remembered.json");
    }

    public Path worktrees() {
        return root.resolve("worktrees");
    }

    /** The top of the worktree that a directory lies in, if it lies in one. */
    public Optional<Path> worktreeAround(Path directory) {
        return directory.startsWith(worktrees())
                ? Optional.of(
                        worktrees().resolve(worktrees().relativize(directory).getName(0)))
                : Optional.empty();
    }

    /** Where version 0.2.0 kept used worktrees, which can hold work that has since been discarded. */
    public Path formerSpares() {
        return root.resolve("spares");
    }

    public Path isolationNotes() {
        return root.resolve("isolation");
    }

    /** What a sandboxed task keeps: its agent's conversations, and each box while it is open. */
    public Path sandbox(String taskId) {
        return sandboxes().resolve(taskId);
    }

    public Path sandboxes() {
        return root.resolve("sandboxes");
    }

    /** The lock on one of the owner's login files, for one kind of work on it. */
    public Path loginLock(Path login) {
        return root.resolve("locks")
                .resolve(
                        "refresh-" + HexFormat.of().toHexDigits(login.toString().hashCode()));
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

    /** Summaries of the records and the logs, which are made again when they are missing. */
    public Path cache() {
        return root.resolve("cache");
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
