import org.jspecify.annotations.NullMarked;

/**
 * Adapters for codex, opencode, agy, Claude Code, Gemini CLI, Copilot CLI and any ACP agent, and a kit for testing with and without them.
 *
 * @provides dev.agentbridge.spi.AgentAdapter
 */
@NullMarked
module dev.agentbridge.agents {
    requires transitive dev.agentbridge;
    requires com.fasterxml.jackson.databind;
    requires com.fasterxml.jackson.dataformat.toml;
    requires jdk.httpserver;

    exports dev.agentbridge.agents.agy;
    exports dev.agentbridge.agents.claude;
    exports dev.agentbridge.agents.codex;
    exports dev.agentbridge.agents.opencode;
    exports dev.agentbridge.agents.testkit;

    provides dev.agentbridge.spi.AgentAdapter with
            dev.agentbridge.agents.codex.CodexAdapter,
            dev.agentbridge.agents.opencode.OpenCodeAdapter,
            dev.agentbridge.agents.agy.AgyAdapter,
            dev.agentbridge.agents.claude.ClaudeAdapter,
            dev.agentbridge.agents.gemini.GeminiAdapter,
            dev.agentbridge.agents.copilot.CopilotAdapter,
            dev.agentbridge.agents.acp.AcpAdapter;
}
