package dev.agentbridge.cli.real;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import java.nio.file.Path;
import java.util.stream.Stream;

/** The pinned CLIs that the real-agents profile installs, apart from those in {@link AcpAgentsIT}. */
enum RealAgent {
    CODEX_163("codex", "0.163.0"),
    CODEX_177("codex", "0.177.3"),
    OPENCODE_1("opencode", "1.19.5"),
    OPENCODE_2("opencode", "2.2.5"),
    CLAUDE("claude", "2.1.358");

    final String type;
    final String version;

    RealAgent(String type, String version) {
        this.type = type;
        this.version = version;
    }

    boolean isCodex() {
        return type.equals("codex");
    }

    /** Takes a CLI as "program-version". */
    static void skipInAShortRunIfOlder(String pinned) {
        assumeFalse(
                Boolean.getBoolean("agents.short")
                        && Stream.of(CODEX_163, OPENCODE_1)
                                .map(RealAgent::pinned)
                                .anyMatch(pinned::equals),
                "a short run tries this on the newest release only");
    }

    String pinned() {
        return type + "-" + version;
    }

    Path executable() {
        return installed(type, version);
    }

    static Path installed(String type, String version) {
        Path program = Path.of(System.getProperty("agents.dir"), type + "-" + version, "node_modules", ".bin", type);
        assertThat(program).as("installed by -Preal-agents").isExecutable();
        return program;
    }
}
