package dev.agentbridge.examples;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.agentbridge.AgentBridge;
import dev.agentbridge.model.Decision;
import dev.agentbridge.model.Grant;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class QuickStartTest {
    @Test
    void delegatesApprovesAndApplies(@TempDir Path directory) throws Exception {
        Machine machine = new Machine(directory);
        Files.writeString(
                machine.state.resolve("config.json"), "{\"agents\": {\"opencode\": {\"type\": \"scripted\"}}}");

        String printed = machine.run(Machine.java(QuickStart.class));

        assertThat(printed).contains("Applied", "src/Pager.java");
        assertThat(machine.pager()).isEqualTo(PagerAgent.FIXED);
        try (AgentBridge bridge = machine.bridge().open()) {
            assertThat(bridge.approvals().decisions())
                    .extracting(Decision::action, Decision::grants)
                    .containsExactly(
                            tuple("approve", List.of(Grant.command("./mvnw -q test"))), tuple("apply", List.of()));
        }
    }
}
