package dev.agentbridge.agents;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import dev.agentbridge.agents.acp.AcpAdapter;
import dev.agentbridge.agents.acp.AcpClient;
import dev.agentbridge.agents.acp.AcpDialect;
import dev.agentbridge.agents.acp.Quirk;
import dev.agentbridge.agents.acp.SessionSetup;
import dev.agentbridge.agents.copilot.CopilotAdapter;
import dev.agentbridge.agents.gemini.GeminiAdapter;
import dev.agentbridge.agents.internal.RecordingChannel;
import dev.agentbridge.agents.opencode.OpenCodeAdapter;
import dev.agentbridge.agents.testkit.AdapterContract;
import dev.agentbridge.agents.testkit.SampleRun;
import dev.agentbridge.model.Failure;
import dev.agentbridge.model.Grant;
import dev.agentbridge.model.TaskEvent;
import dev.agentbridge.model.Usage;
import dev.agentbridge.spi.AgentAdapter;
import dev.agentbridge.spi.AgentResult;
import dev.agentbridge.testing.TestLinks;
import java.io.File;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/** Messages are written with single quotes, which stand for JSON's double quotes. */
class AcpClientTest {
    private static final String USAGE = "'usage':{'inputTokens':100,'outputTokens':20,'totalTokens':120}";
    private static final String END = "{'id':3,'result':{'stopReason':'end_turn'," + USAGE + "}}";

    private final RecordingChannel channel = new RecordingChannel();
    private Path scratch;
    private SampleRun run;

    @BeforeEach
    void makeRun(@TempDir Path directory) throws IOException {
        scratch = directory.toRealPath();
        run = SampleRun.builder(new AcpAdapter(), scratch).offline().build();
        Files.createDirectories(run.directory());
    }

    static List<String> requestsInTheSchema() throws IOException {
        List<String> methods = Transcript.JSON
                .readTree(new File("src/test/resources/acp/schema.json"))
                .path("$defs")
                .propertyStream()
                .filter(entry -> entry.getKey().endsWith("Request")
                        && entry.getValue().has("x-method")
                        && !entry.getValue().path("x-side").asText().equals("agent"))
                .map(entry -> entry.getValue().path("x-method").asText())
                .toList();
        assertThat(methods).contains("session/request_permission").containsAll(AcpClient.NOT_OFFERED);
        return methods;
    }

    @ParameterizedTest
    @MethodSource("requestsInTheSchema")
    void everyRequestInTheSchemaHasADeliberateAnswer(String method) {
        turn("other", "{'id':'r','method':'" + method + "','params':{}}");

        JsonNode answer = Transcript.json(channel.sent.get(channel.sent.size() - 1));
        assertThat(answer.path("id").asText()).isEqualTo("r");
        assertThat(answer.has("result")).isEqualTo(!AcpClient.NOT_OFFERED.contains(method));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            gemini-cli | 'code':429,'message':'You have exhausted your daily quota on this model.'   | QUOTA       | true
            gemini-cli | 'code':400,'message':'API key not valid. Please pass a valid API key.'      | AUTH        | false
            gemini-cli | 'code':503,'message':'The model is busy.'                                   | AGENT_ERROR | true
            gemini-cli | 'code':500,'message':'Cannot read properties of undefined'                  | AGENT_ERROR | false
            qwen-code  | 'code':-32603,'message':'Internal error','data':{'details':'401 No'}        | AUTH        | false
            qwen-code  | 'code':-32603,'message':'Internal error','data':{'details':'502 Oops'}      | AGENT_ERROR | true
            other      | 'code':-32603,'message':'Rejected','data':{'errorKind':'rate_limit'}        | QUOTA       | true
            other      | 'code':-32603,'message':'Rejected','data':{'errorKind':'billing_error'}     | QUOTA       | false
            other      | 'code':-32603,'message':'Internal error'                                    | AGENT_ERROR | false
            """)
    void errorsAreToldApart(String agent, String error, Failure.Cause cause, boolean retryable) {
        AgentResult result = turn(agent, "{'id':3,'error':{" + error + "}}");

        assertThat(result.failure().map(Failure::cause)).hasValue(cause);
        assertThat(result.isRetryable()).isEqualTo(retryable);
    }

    @Test
    void copilotsErrorIsNoAnswerEvenAfterTokensWereCounted() {
        AgentResult result = turn(
                "Copilot", says("Info: Retrying..."), says("Error: Failed; retried 5 times Last error: 429 Slow"), END);

        assertThat(result.failure().map(Failure::cause)).hasValue(Failure.Cause.QUOTA);
        assertThat(result.isRetryable()).isTrue();
        assertThat(result.answer()).isEmpty();
    }

    @Test
    void anAnswerMayQuoteAnError() {
        AgentResult result = turn("Copilot", says("It printed "), says("Error: 401"), says(", now fixed."), END);

        assertThat(result.failure()).isEmpty();
        assertThat(result.answer()).hasValue("It printed Error: 401, now fixed.");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            other      | {'stopReason':'paused'}
            other      | {'stopReason':'max_tokens'}
            other      | {'stopReason':'cancelled'}
            other      | {}
            Copilot    | {'stopReason':'end_turn'}
            gemini-cli | {'stopReason':'end_turn','usage':{'inputTokens':0,'outputTokens':0,'totalTokens':0}}
            """)
    void anEndingThatIsNotUnderstoodIsNoSuccess(String agent, String ending) {
        AgentResult result = turn(agent, says("Half an"), "{'id':3,'result':" + ending + "}");

        assertThat(result.failure()).isPresent();
        assertThat(result.usage().isPartial()).isTrue();
    }

    @Test
    void neitherNoticesNorSubAgentsReplaceTheAnswer() {
        AgentResult result = turn(
                "other",
                update("'sessionUpdate':'agent_message_chunk','messageId':'m','content':{'text':'Done.'}"),
                says("**Warning:** one"),
                update("'sessionUpdate':'notice','severity':'warning','title':'two'"),
                update("'sessionUpdate':'agent_message_chunk','messageId':'n','content':{'text':'Mine.'},"
                        + "'_meta':{'parentToolCallId':'c'}"),
                END);

        assertThat(result.answer()).hasValue("Done.");
        assertThat(channel.events).contains(new TaskEvent.Warning("**Warning:** one"), new TaskEvent.Warning("two"));
    }

    @ParameterizedTest
    @CsvSource({"other,120,100,20", "other,165,140,25", "other,160,140,20", "gemini-cli,120,100,25"})
    void cachedAndReasoningTokensAreCountedOnce(String agent, int total, int input, int output) {
        AgentResult result = turn(
                agent,
                "{'id':3,'result':{'stopReason':'end_turn','usage':{'inputTokens':100,'outputTokens':20,"
                        + "'cachedReadTokens':40,'thoughtTokens':5,'totalTokens':" + total + "}}}");

        assertThat(result.usage()).isEqualTo(Usage.of(input, output));
    }

    @Test
    void aDialectCanSayThatItsUsageIsPartialAndThatZeroIsNoPrice() {
        AcpDialect dialect = new AcpDialect() {
            @Override
            public boolean usageIsPartial(boolean calledTools, boolean calledSubAgent) {
                return true;
            }

            @Override
            public boolean has(Quirk quirk) {
                return quirk == Quirk.ZERO_COST_MEANS_NO_PRICE;
            }
        };
        String output =
                session("other", update("'sessionUpdate':'usage_update','cost':{'amount':0,'currency':'USD'}"), END);

        assertThat(Transcript.parse(new SessionSetup(run, dialect, "").open(channel), output, "")
                        .usage())
                .isEqualTo(Usage.of(100, 20).asPartial());
        assertThat(parse(new AcpAdapter(), output).usage())
                .isEqualTo(Usage.of(100, 20).withCostUsd(0));
    }

    @Test
    void noPromptIsSentIfTheSessionCannotBeMadeToAsk() {
        AgentResult result = parse(
                new AcpAdapter(),
                session("other", "{'id':3,'error':{'code':-32602,'message':'No'}}")
                        .replace(
                                "\"sessionId\":\"s\"",
                                "\"sessionId\":\"s\",\"modes\":{\"currentModeId\":\"auto\",\"availableModes\":[{\"id\":\"default\"}]}"));

        assertThat(result.failure()).isPresent();
        assertThat(channel.sent).last().asString().contains("session/set_mode", "\"modeId\":\"default\"");
    }

    @Test
    void aModeCountsOnlyIfTheProfileNamedItAtSubmissionToo() {
        run = run.toBuilder().profile(run.profile().with("mode", "auto-edit")).build();
        run = run.toBuilder().submittedProfile(run.profile()).build();
        turn("other");
        assertThat(channel.sent).last().asString().contains("\"modeId\":\"auto-edit\"");

        run = run.toBuilder().profile(run.profile().with("mode", "yolo")).build();
        turn("other");
        assertThat(channel.sent).last().asString().contains("session/prompt");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            gemini  | 'kind':'execute','title':'make test'                                     | true
            gemini  | 'kind':'execute','title':'make test install'                             | false
            gemini  | 'kind':'other','title':'make test'                                       | false
            copilot | 'kind':'execute','title':'Tests','rawInput':{'command':'make test'}      | true
            copilot | 'kind':'execute','title':'make test','rawInput':{'command':'make clean'} | false
            copilot | 'kind':'execute','title':'make test'                                     | false
            copilot | 'kind':'execute','rawInput':{'command':'make test','unsandboxed':true}   | false
            """)
    void aCommandGrantCoversThatCommandAlone(String type, String call, boolean covered) {
        run = run.toBuilder().grants(List.of(Grant.command("make test"))).build();

        parse(type.equals("gemini") ? new GeminiAdapter() : new CopilotAdapter(), session("", asks(call)));

        assertThat(channel.held).hasSize(covered ? 0 : 1);
        assertThat(channel.sent.stream().anyMatch(line -> line.contains("\"optionId\":\"yes\"")))
                .isEqualTo(covered);
    }

    @ParameterizedTest
    @CsvSource({
        "new/file.txt,true",
        "../beside.txt,false",
        "link/file.txt,false",
        "dangling,false",
        ".git,false",
        ".GitHub/hooks/own.json,false"
    })
    void acceptEditsCoversOrdinaryFilesInTheWorkingDirectory(String path, boolean covered) throws IOException {
        run = run.toBuilder()
                .grants(List.of(new Grant(Grant.LEVEL, "accept-edits")))
                .build();
        TestLinks.create(run.directory().resolve("link"), scratch);
        TestLinks.create(run.directory().resolve("dangling"), scratch.resolve("missing"));

        parse(
                new CopilotAdapter(),
                session(
                        "",
                        asks("'kind':'edit','locations':[{'path':'"
                                + run.directory().resolve(path) + "'}]")));

        assertThat(channel.held).hasSize(covered ? 0 : 1);
    }

    @Test
    void copilotRefusesARepositorysServersOnlyWhereItWouldStartThem() throws IOException {
        Files.writeString(run.directory().resolve(".mcp.json"), "{}");
        Files.writeString(
                Files.createDirectories(run.directory().resolve(".github/hooks"))
                        .resolve("pre-commit"),
                "");
        assertThat(new CopilotAdapter().launch(run).arguments()).contains("--acp");

        Files.writeString(
                Files.createDirectories(run.home().resolve(".copilot")).resolve("config.json"),
                "// Managed by Copilot\n{\"trustedFolders\":[\"" + scratch + "\"]}");
        assertThatThrownBy(() -> new CopilotAdapter().launch(run))
                .hasMessageContainingAll(".mcp.json", "trust_repository");
    }

    @Test
    void geminiAndCopilotKeepTheAdapterContract() {
        String sample = session(
                "",
                asks("'kind':'execute','title':'make test','rawInput':{'command':'make test'}"),
                says("Done."),
                END);

        for (AgentAdapter adapter : List.of(new GeminiAdapter(), new CopilotAdapter())) {
            assertThatCode(() -> AdapterContract.check(adapter, sample.getBytes(StandardCharsets.UTF_8), scratch))
                    .doesNotThrowAnyException();
        }
    }

    @Test
    void openCodesReadIsHeldOnlyOnceItsFileIsNamed() {
        run = SampleRun.builder(new OpenCodeAdapter(), scratch)
                .holdsRequests(true)
                .offline()
                .build();

        parse(
                new OpenCodeAdapter(),
                session(
                        "OpenCode",
                        update(
                                "'sessionUpdate':'tool_call','toolCallId':'c','title':'read','kind':'read','status':'pending'"),
                        asks("'kind':'read','title':'read','status':'pending','locations':[]"),
                        update(
                                "'sessionUpdate':'tool_call_update','toolCallId':'c','status':'in_progress','locations':[{'path':'/notes.txt'}]")));

        assertThat(channel.held).extracting(held -> held.call().toString()).containsExactly("read /notes.txt");
    }

    @ParameterizedTest
    @CsvSource({"qwen-code,.qwen/settings.json", "Copilot,.github/hooks/own.json", "OpenCode,opencode.json"})
    void noSessionIsOpenedInWhichAKnownAgentWouldRunCommandsUnasked(String agent, String settings) throws IOException {
        run = run.toBuilder().mustAsk(true).build();
        Files.createDirectories(run.directory().resolve(settings).getParent());
        Files.writeString(run.directory().resolve(settings), "{}");

        assertThat(turn(agent).failure()).map(Failure::cause).contains(Failure.Cause.SETUP);
        assertThat(channel.sent).singleElement().asString().contains("initialize");
    }

    @Test
    void anUnknownAgentGetsNoMentionAndIsNotPassedOffAsAsking() {
        run = run.toBuilder()
                .prompt("See @/note.txt, or write to a@example.org")
                .mustAsk(true)
                .build();

        turn("other", says("Done."), END);

        assertThat(channel.sent)
                .last()
                .asString()
                .contains("See \\\\@/note.txt, or write to a@example.org", "A backslash was put");
        assertThat(channel.events.toString()).contains("no mode in which it is known to ask");
    }

    private AgentResult turn(String agent, String... messages) {
        return parse(new AcpAdapter(), session(agent, messages));
    }

    private AgentResult parse(AgentAdapter adapter, String output) {
        return Transcript.parse(adapter.launch(run).newParser(channel), output, "");
    }

    private static String session(String agent, String... messages) {
        return ("{'id':1,'result':{'protocolVersion':1,'agentInfo':{'name':'" + agent + "'}}}\n"
                        + "{'id':2,'result':{'sessionId':'s'}}\n" + String.join("\n", messages) + "\n")
                .replace('\'', '"');
    }

    private static String asks(String call) {
        return "{'id':'r','method':'session/request_permission','params':{'toolCall':{'toolCallId':'c'," + call
                + "},'options':[{'kind':'allow_once','optionId':'yes'}]}}";
    }

    private static String says(String text) {
        return update("'sessionUpdate':'agent_message_chunk','content':{'type':'text','text':'" + text + "'}");
    }

    private static String update(String fields) {
        return "{'method':'session/update','params':{'sessionId':'s','update':{" + fields + "}}}";
    }
}
