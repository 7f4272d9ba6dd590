/** The {@code agent-bridge} command. It exports nothing, and uses only what an embedder can use. */
module dev.agentbridge.cli {
    requires com.fasterxml.jackson.core;
    requires dev.agentbridge;
    requires dev.agentbridge.agents;
    requires dev.agentbridge.isolation;
    requires info.picocli;
    requires java.logging;
}
