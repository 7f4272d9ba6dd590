package dev.agentbridge.cli;

import dev.agentbridge.AgentBridge;
import dev.agentbridge.model.Profile;
import java.nio.file.Path;
import java.util.Map;

/** Loads the library on a second core while picocli reads the command line, by looking at a state directory that is not there. */
final class WarmUp {
    private WarmUp() {}

    static void start() {
        Thread thread = new Thread(WarmUp::load, "warm-up");
        thread.setDaemon(true);
        // Whatever fails here fails again in the command, which reports it.
        thread.setUncaughtExceptionHandler((failed, cause) -> {});
        thread.start();
    }

    private static void load() {
        // The profile makes it go through the configuration's reader too.
        try (AgentBridge bridge = AgentBridge.builder()
                .environment(Map.of())
                .stateDirectory(Path.of("/nonexistent/agent-bridge"))
                .profile(Profile.of("codex", "codex").with("model", "none"))
                .open()) {
            bridge.approvals().pending();
        }
    }
}
