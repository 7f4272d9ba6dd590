/**
 * Git worktrees for tasks, and an applier that takes a worktree's changes whole, checked, or not at all.
 *
 * @provides dev.agentbridge.spi.IsolationProvider
 */
module dev.agentbridge.isolation {
    requires transitive dev.agentbridge;
    requires com.fasterxml.jackson.databind;
    requires org.eclipse.jgit;

    // JGit is an automatic module, and cannot ask for these itself.
    requires com.googlecode.javaewah;
    requires java.management;
    requires org.apache.commons.codec;
    requires org.slf4j;

    exports dev.agentbridge.isolation;

    provides dev.agentbridge.spi.IsolationProvider with
            dev.agentbridge.isolation.GitIsolation;
}
