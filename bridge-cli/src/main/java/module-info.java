import org.jspecify.annotations.NullMarked;

/** The {@code agent-bridge} command, the review page and the MCP server. They export nothing, and use only what an embedder can use. */
@NullMarked
module dev.agentbridge.cli {
    requires com.fasterxml.jackson.databind;
    requires dev.agentbridge;
    requires dev.agentbridge.agents;
    requires dev.agentbridge.isolation;
    requires info.picocli;
    requires io.modelcontextprotocol.sdk.mcp.core;
    requires java.logging;
    requires jdk.httpserver;
}
