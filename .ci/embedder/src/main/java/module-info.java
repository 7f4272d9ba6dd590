module embedder {
    requires dev.agentbridge.agents;
}
