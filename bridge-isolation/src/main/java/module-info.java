import org.jspecify.annotations.NullMarked;

/**
 * Git worktrees and a sandbox for tasks, and an applier that takes a worktree's changes whole, checked, or not at all.
 *
 * @provides dev.agentbridge.spi.ForgeProvider
 * @provides dev.agentbridge.spi.IsolationProvider
 * @provides dev.agentbridge.spi.SandboxProvider
 */
@NullMarked
module dev.agentbridge.isolation {
    requires transitive dev.agentbridge;
    requires com.fasterxml.jackson.databind;
    requires java.net.http;
    requires java.xml;
    requires org.eclipse.jgit;

    // JGit is an automatic module, and cannot ask for these itself.
    requires com.googlecode.javaewah;
    requires java.management;
    requires org.apache.commons.codec;
    requires org.slf4j;

    exports dev.agentbridge.isolation;

    provides dev.agentbridge.spi.ForgeProvider with
            dev.agentbridge.isolation.forge.GitHubProvider,
            dev.agentbridge.isolation.forge.GiteaProvider;
    provides dev.agentbridge.spi.IsolationProvider with
            dev.agentbridge.isolation.GitIsolation;
    provides dev.agentbridge.spi.SandboxProvider with
            dev.agentbridge.isolation.sandbox.BubblewrapProvider;
}
