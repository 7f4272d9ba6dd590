package dev.agentbridge.examples.adapter;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.agentbridge.AgentBridge;
import dev.agentbridge.Rerun;
import dev.agentbridge.agents.testkit.AdapterContract;
import dev.agentbridge.examples.PagerAgent;
import dev.agentbridge.examples.PlainAgent;
import dev.agentbridge.model.ApplyResult;
import dev.agentbridge.model.Grant;
import dev.agentbridge.model.Refusal;
import dev.agentbridge.model.Task;
import dev.agentbridge.testing.NeedsSh;
import dev.agentbridge.testing.PagerProject;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@NeedsSh
class PlainAdapterTest {
    @TempDir
    Path directory;

    @Test
    void keepsTheAdapterContract() throws IOException {
        AdapterContract.check(
                new PlainAdapter(), "refused make test\nsay I stopped.\ndone\n".getBytes(UTF_8), directory);
    }

    @Test
    void isFoundAsAServiceAndRunsFromRefusalToApply() throws Exception {
        PagerProject machine = PlainAgent.install(new PagerProject(directory));
        try (AgentBridge bridge = machine.bridge().open()) {
            Task refused = bridge.tasks().run(machine.request("Fix the pager").build());
            assertThat(refused.refusals()).containsExactly(Refusal.of(Refusal.COMMAND, "./mvnw -q test"));

            Task rerun = bridge.approvals().approve(refused.id(), Rerun.with(Grant.command("./mvnw -q test")));
            assertThat(rerun.response()).contains("The tests pass.");

            assertThat(bridge.changes().apply(rerun.id())).isInstanceOf(ApplyResult.Applied.class);
            assertThat(machine.pager()).isEqualTo(PagerAgent.FIXED);
        }
    }

    @Test
    void fitsInAHundredLines() throws IOException {
        assertThat(Files.readAllLines(Path.of("src/main/java/dev/agentbridge/examples/adapter/PlainAdapter.java")))
                .hasSizeLessThan(100);
    }
}
