/** Small programs that embed the SDK, on its exported API alone. */
module dev.agentbridge.examples {
    requires dev.agentbridge;
}
