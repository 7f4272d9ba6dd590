package dev.agentbridge.agents;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.networknt.schema.InputFormat;
import com.networknt.schema.SchemaRegistry;
import com.networknt.schema.SpecificationVersion;
import dev.agentbridge.agents.acp.AcpAdapter;
import dev.agentbridge.agents.internal.RecordingChannel;
import dev.agentbridge.agents.testkit.SampleRun;
import dev.agentbridge.model.Refusal;
import dev.agentbridge.spi.AgentResult;
import dev.agentbridge.spi.OutputParser;
import java.io.File;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class TwoWayTranscriptTest {

    static List<Transcript> singleTurns() {
        List<Transcript> all = Transcript.with("exchange.jsonl");
        assertThat(all).hasSize(16);
        return all.stream()
                .filter(run -> !run.toString().endsWith("narrow-permission"))
                .toList();
    }

    @ParameterizedTest
    @MethodSource("singleTurns")
    void theOwnersAnswersAreSentAsRecordedAndTheResultIsTheTrueOne(Transcript run) {
        RecordingChannel channel = new RecordingChannel();
        List<String> declined = new ArrayList<>();

        AgentResult result = replay(run, channel, declined);

        assertThat(result.failure().isEmpty())
                .isEqualTo(run.truth().path("succeeded").asBoolean());
        assertThat(result.answer().orElse(null))
                .isEqualTo(run.truth().path("final_response").textValue());
        assertThat(declined).isEqualTo(run.truth().path("refused").findValuesAsText("target"));
        assertThat(result.refusals())
                .as("the bridge records what was held, so the parser must not")
                .isEmpty();
        // 1.x reports its last request only, and a cancelled turn reports nothing whole.
        if (!run.toString().matches("opencode/1.*allow-once|.*acp-cancel")) {
            assertThat(result.usage().inputTokens())
                    .isEqualTo(run.truth().path("input_tokens").asLong());
            assertThat(result.usage().outputTokens())
                    .isEqualTo(run.truth().path("output_tokens").asLong());
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"0.163.0", "0.177.3"})
    void aPermissionThatWouldOutlastOneCallIsNeverGiven(String version) {
        Transcript run = Transcript.named("codex/" + version + "/app-server-narrow-permission");
        RecordingChannel channel = new RecordingChannel();

        AgentResult result = Transcript.parse(run.parser(channel), run.stdout(), "");

        assertThat(channel.held).isEmpty();
        assertThat(channel.sent)
                .contains("{\"jsonrpc\":\"2.0\",\"id\":0,\"result\":{\"scope\":\"turn\",\"permissions\":{}}}");
        assertThat(result.refusals())
                .extracting(Refusal::target)
                .containsExactly(
                        "request_permissions",
                        run.truth().at("/refused/0/target").asText());
    }

    @Test
    void aRequestThatTheAgentTakesBackIsWithdrawn() {
        Transcript run = Transcript.named("claude/2.1.358/live-allow");
        String request = run.stdout()
                .lines()
                .filter(line -> line.contains("can_use_tool"))
                .findFirst()
                .orElseThrow();
        RecordingChannel channel = new RecordingChannel();

        Transcript.parse(
                run.parser(channel),
                request + "\n{\"type\":\"control_cancel_request\",\"request_id\":"
                        + Transcript.json(request).path("request_id") + "}\n",
                "");

        assertThat(channel.withdrawn).hasSize(1).isEqualTo(channel.held);
    }

    @ParameterizedTest
    @CsvSource({"claude/2.1.358/live-allow,mcp__deploy", "opencode/2.2.5/acp-allow-once,Bash"})
    void noArgumentOfAHeldCallIsHidden(String name, String tool) {
        Transcript run = Transcript.named(name);
        RecordingChannel channel = new RecordingChannel();

        Transcript.parse(
                run.parser(channel),
                run.stdout()
                        .replace("Bash", tool)
                        .replace("{\"command\":", "{\"content\":\"x\",\"args\":[\"--force\"],\"command\":"),
                "");

        assertThat(channel.held)
                .singleElement()
                .extracting(RecordingChannel.Held::detail)
                .asString()
                .contains("--force");
    }

    @Test
    void anAlwaysOptionIsNeverChosen() {
        Transcript run = Transcript.named("opencode/2.2.5/acp-allow-once");
        RecordingChannel channel = new RecordingChannel();

        AgentResult result = Transcript.parse(
                run.parser(channel),
                run.stdout().replace("allow_once", "allow_always").replace("reject_once", "reject_always"),
                "");

        assertThat(channel.held).isEmpty();
        assertThat(channel.sent).last().asString().contains("\"outcome\":\"cancelled\"");
        assertThat(result.refusals()).extracting(Refusal::target).containsExactly("echo IN_OK > inside.txt");
    }

    @ParameterizedTest
    @ValueSource(strings = {"new", "resume", "load"})
    void everyAcpMessageFitsThePublishedSchema(String opening) throws IOException {
        SampleRun run = SampleRun.builder(new AcpAdapter(), Path.of("/home/dev"))
                .offline()
                .build();
        run = run.toBuilder()
                .profile(run.profile().with("model", "mock/m"))
                .conversationId(opening.equals("new") ? null : "earlier")
                .build();
        RecordingChannel channel = new RecordingChannel();
        List<String> recorded = Transcript.named("opencode/2.2.5/acp-allow-once")
                .stdout()
                .lines()
                .toList();
        String request = recorded.stream()
                .filter(line -> line.contains("request_permission"))
                .findFirst()
                .orElseThrow();
        String abilities =
                opening.equals("load") ? recorded.get(0).replace("\"resume\"", "\"other\"") : recorded.get(0);

        Transcript.parse(
                new AcpAdapter().launch(run).newParser(channel),
                String.join("\n", abilities, recorded.get(1), "{\"id\":3,\"result\":{}}", request, request),
                "");
        channel.held.get(0).answer().accept(true);
        channel.held.get(1).answer().accept(false);

        List<JsonNode> sent = channel.sent.stream().map(Transcript::json).toList();
        assertThat(sent)
                .extracting(message -> message.path("method").asText())
                .containsExactly(
                        "initialize", "session/" + opening, "session/set_config_option", "session/prompt", "", "");
        for (JsonNode message : sent) {
            assertThat(message.path("jsonrpc").asText()).isEqualTo("2.0");
            assertThat(
                            message.has("method")
                                    ? violations(message.path("method").asText(), "Request", message.path("params"))
                                    : violations("session/request_permission", "Response", message.path("result")))
                    .isEmpty();
        }
        assertThat(violations("session/prompt", "Request", Transcript.json("{}")))
                .as("the schema can fail")
                .isNotEmpty();
    }

    private static List<?> violations(String method, String side, JsonNode value) throws IOException {
        JsonNode definitions = Transcript.JSON
                .readTree(new File("src/test/resources/acp/schema.json"))
                .path("$defs");
        String name = definitions
                .propertyStream()
                .filter(entry -> entry.getKey().endsWith(side)
                        && entry.getValue().path("x-method").asText().equals(method))
                .findFirst()
                .orElseThrow()
                .getKey();
        String schema = Transcript.JSON
                .createObjectNode()
                .put("$ref", "#/$defs/" + name)
                .set("$defs", definitions)
                .toString();
        return SchemaRegistry.withDefaultDialect(SpecificationVersion.DRAFT_2020_12)
                .getSchema(schema)
                .validate(value.toString(), InputFormat.JSON);
    }

    /** Feeds what was received, and gives each recorded answer when its turn comes, until the first turn is over. */
    private static AgentResult replay(Transcript run, RecordingChannel channel, List<String> declined) {
        OutputParser parser = run.parser(channel);
        for (JsonNode line : run.exchange()) {
            JsonNode message = line.path("msg");
            if (line.path("dir").asText().equals("recv")) {
                byte[] bytes = (message + "\n").getBytes(UTF_8);
                parser.stdout(bytes, 0, bytes.length);
            } else if (!parser.isOver() && (message.has("result") || message.has("response"))) {
                String decision = decision(message);
                boolean allow = Set.of("accept", "once", "allow").contains(decision);
                RecordingChannel.Held held = channel.held.get(channel.held.size() - 1);
                held.answer().accept(allow);
                JsonNode sent = Transcript.json(channel.sent.get(channel.sent.size() - 1));
                assertThat(decision(sent)).isEqualTo(decision);
                assertThat(List.of(sent.path("id"), sent.findPath("request_id")))
                        .isEqualTo(List.of(message.path("id"), message.findPath("request_id")));
                assertThat(held.detail()).contains(held.call().target());
                if (!allow) {
                    declined.add(held.call().target());
                }
            }
        }
        assertThat(parser.isOver()).isTrue();
        return parser.result();
    }

    private static String decision(JsonNode answer) {
        return answer.findPath("decision").asText()
                + answer.findPath("optionId").asText()
                + answer.findPath("behavior").asText();
    }
}
