/** Small programs that embed the SDK, on its exported API alone. */
module dev.agentbridge.examples {
    requires dev.agentbridge;

    provides dev.agentbridge.spi.AgentAdapter with
            dev.agentbridge.examples.adapter.PlainAdapter;
}
