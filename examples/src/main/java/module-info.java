/** Small programs that embed the SDK, on its exported API alone. */
module dev.agentbridge.examples {
    requires com.fasterxml.jackson.databind;
    requires dev.agentbridge;
    requires io.modelcontextprotocol.sdk.mcp.core;
    requires jdk.httpserver;

    provides dev.agentbridge.spi.AgentAdapter with
            dev.agentbridge.examples.adapter.PlainAdapter;
}
