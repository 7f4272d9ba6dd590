package dev.agentbridge.cli.real;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.agentbridge.agents.codex.CodexAdapter;
import dev.agentbridge.agents.internal.RecordingChannel;
import dev.agentbridge.agents.testkit.SampleRun;
import dev.agentbridge.model.TaskEvent;
import dev.agentbridge.spi.OutputParser;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Holds the adapter against the protocol that each pinned codex publishes. */
class CodexSchemaIT extends RealAgentFixture {

    @ParameterizedTest
    @EnumSource(names = {"CODEX_163", "CODEX_177"})
    void everyRequestInTheSchemaHasADeliberateAnswer(RealAgent codex) throws Exception {
        Path schema = machine.root.resolve("schema");
        machine.start(
                        codex.executable().toString(),
                        List.of("app-server", "generate-json-schema", "--experimental", "--out", schema.toString()))
                .await()
                .expect(0);
        List<String> methods = new ObjectMapper()
                .readTree(schema.resolve("ServerRequest.json").toFile())
                .path("oneOf")
                .valueStream()
                .map(request -> request.at("/properties/method/enum/0").asText())
                .toList();

        assertThat(methods).contains("item/commandExecution/requestApproval").allMatch(this::isUnderstood);
        assertThat(isUnderstood("item/made/up")).isFalse();
    }

    private boolean isUnderstood(String method) {
        SampleRun run = SampleRun.builder(new CodexAdapter(), machine.root)
                .offline()
                .holdsRequests(true)
                .build();
        RecordingChannel channel = new RecordingChannel();
        OutputParser dialogue = new CodexAdapter().launch(run).newParser(channel);
        channel.sent.clear();

        byte[] request = ("{\"id\":7,\"method\":\"" + method + "\",\"params\":{}}\n").getBytes(UTF_8);
        dialogue.stdout(request, 0, request.length);

        assertThat(channel.sent.size() + channel.held.size())
                .as("answers to %s", method)
                .isOne();
        return channel.events.stream()
                .noneMatch(event -> event instanceof TaskEvent.Warning warning
                        && warning.message().contains("not understood"));
    }
}
