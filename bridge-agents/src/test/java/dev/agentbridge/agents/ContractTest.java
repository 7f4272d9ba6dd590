package dev.agentbridge.agents;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.agentbridge.agents.acp.AcpAdapter;
import dev.agentbridge.agents.agy.AgyAdapter;
import dev.agentbridge.agents.claude.ClaudeAdapter;
import dev.agentbridge.agents.codex.CodexAdapter;
import dev.agentbridge.agents.opencode.OpenCodeAdapter;
import dev.agentbridge.agents.testkit.AdapterContract;
import dev.agentbridge.agents.testkit.Script;
import dev.agentbridge.agents.testkit.ScriptedAgent;
import dev.agentbridge.model.Grant;
import dev.agentbridge.model.GrantOption;
import dev.agentbridge.model.Refusal;
import dev.agentbridge.spi.AgentAdapter;
import dev.agentbridge.spi.AgentDescriptor;
import dev.agentbridge.spi.Launch;
import dev.agentbridge.spi.RunContext;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

class ContractTest {
    @TempDir
    Path scratch;

    static Stream<Arguments> builtInAdapters() {
        return Stream.of(
                Arguments.of(new CodexAdapter(), "codex/0.177.3/shell-and-patch"),
                Arguments.of(new OpenCodeAdapter(), "opencode/2.2.5/tools"),
                Arguments.of(new AgyAdapter(), "agy/reconstructed/success-stream-tools"),
                Arguments.of(new ClaudeAdapter(), "claude/2.1.358/plain"),
                Arguments.of(new AcpAdapter(), "opencode/2.2.5/acp-allow-once"));
    }

    @ParameterizedTest
    @MethodSource("builtInAdapters")
    void theBuiltInAdaptersKeepIt(AgentAdapter adapter, String sample) throws IOException {
        assertThatCode(() -> AdapterContract.check(
                        adapter, Transcript.named(sample).stdout().getBytes(UTF_8), scratch))
                .doesNotThrowAnyException();
    }

    @Test
    void theScriptedAgentKeepsIt() {
        byte[] sample = "started\tscripted\t\t.\nanswered\tDone.\t\t.\n".getBytes(UTF_8);

        assertThatCode(() -> AdapterContract.check(
                        ScriptedAgent.following(Script.start().answer("Done.")), sample, scratch))
                .doesNotThrowAnyException();
    }

    @Test
    void aCarelessAdapterIsToldEverythingThatItBreaks() {
        AgentAdapter careless = new AgentAdapter() {
            private final List<String> remembered = new ArrayList<>();

            @Override
            public AgentDescriptor describe() {
                return AgentDescriptor.builder("careless").build();
            }

            @Override
            public Launch launch(RunContext run) {
                remembered.addAll(run.granted(Grant.COMMAND));
                return Launch.oneShot(List.of(run.prompt(), remembered.toString()), "", CodexAdapter::parser);
            }

            @Override
            public List<GrantOption> offer(RunContext run, List<Refusal> refusals) {
                return List.of(GrantOption.of(Grant.command("make"), "make"));
            }
        };

        assertThatThrownBy(() -> AdapterContract.check(careless, "hello\n".getBytes(UTF_8), scratch))
                .hasMessageContainingAll(
                        "must not be in an argument",
                        "must reach stdin",
                        "must declare the kind",
                        "must not outlast its run",
                        "must read as a finished run");
    }
}
