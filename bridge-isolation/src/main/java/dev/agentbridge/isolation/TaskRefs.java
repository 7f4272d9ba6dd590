package dev.agentbridge.isolation;

import java.util.List;

/** The refs that keep one task's commits from git's garbage collection. */
record TaskRefs(Checkout checkout, String taskId) {
    static final String ROOT = "refs/agent-bridge/";

    /** What the name of each of a task's refs starts with. */
    static String of(String taskId) {
        return ROOT + taskId + "/";
    }

    /**
     * Protects a commit from garbage collection. Each commit gets its own ref, so a lock file that a killed git left on
     * one ref cannot block the next.
     */
    void keep(String commit) {
        checkout.git().text("update-ref", of(taskId) + commit, commit);
    }

    List<String> names() {
        return checkout.git()
                .text("for-each-ref", "--format=%(refname)", of(taskId))
                .lines()
                .toList();
    }

    void dropAll() {
        names().forEach(ref -> checkout.git().text("update-ref", "-d", ref));
        // Git leaves the empty folder behind.
        checkout.commonDirectory().resolve(ROOT).toFile().delete();
    }
}
