package dev.agentbridge.agents;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentbridge.agents.codex.CodexAdapter;
import dev.agentbridge.agents.internal.RecordingChannel;
import dev.agentbridge.model.Failure;
import dev.agentbridge.model.Refusal;
import dev.agentbridge.spi.AgentResult;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** How a run ended can lie before its last event. */
class EarlierCausesTest {
    private static final String INTERRUPTED =
            "{'type':'result','subtype':'error_during_execution','is_error':true,'terminal_reason':'aborted_streaming'}";

    @ParameterizedTest
    @CsvSource({
        "401, authentication_failed, AUTH, false",
        "429, rate_limit, QUOTA, true",
        "529, overloaded, AGENT_ERROR, true"
    })
    void claudeCodeThatIsCutShortWhileItRetriesFailsForThatCause(
            int status, String code, Failure.Cause cause, boolean retryable) {
        for (String ending : new String[] {INTERRUPTED, ""}) {
            AgentResult result = parse("claude", retry(status, code), ending);

            assertThat(causeOf(result)).contains(cause);
            assertThat(result.isRetryable()).isEqualTo(retryable);
        }
    }

    @Test
    void aRetryThatWorkedExplainsNothing() {
        String message = "{'type':'assistant','message':{'content':[{'type':'text','text':'On it.'}]}}";

        assertThat(causeOf(parse("claude", retry(401, "authentication_failed"), message, INTERRUPTED)))
                .contains(Failure.Cause.AGENT_ERROR);
        assertThat(causeOf(
                        parse("codex", "{'type':'error','message':'status 401'}", "{'type':'item.started','item':{}}")))
                .contains(Failure.Cause.NO_OUTPUT);
    }

    @Test
    void codexThatIsCutShortWhileItRetriesFailsForThatCause() {
        String error = "{'type':'error','message':'Reconnecting... 1/5 (unexpected status 401 Unauthorized)'}";
        String notified = json(
                "{'method':'error','params':{'error':{'message':'Reconnecting... 1/5','codexErrorInfo':'unauthorized'}}}",
                "{'method':'turn/completed','params':{'turn':{'status':'interrupted'}}}");

        assertThat(causeOf(parse("codex", "{'type':'turn.started'}", error))).contains(Failure.Cause.AUTH);
        assertThat(causeOf(Transcript.parse(
                        Transcript.dialogue(new CodexAdapter(), new RecordingChannel()), notified, "")))
                .contains(Failure.Cause.AUTH);
    }

    @ParameterizedTest
    @CsvSource({
        "user cancelled MCP tool call, true",
        "MCP tool call cancelled before approval, true",
        "the server is down, false"
    })
    void anMcpCallThatCodexCancelledIsARefusal(String error, boolean refused) {
        AgentResult result = parse(
                "codex",
                "{'type':'item.completed','item':{'type':'mcp_tool_call','server':'notes','tool':'stamp','status':'failed','error':{'message':'"
                        + error + "'}}}");

        assertThat(result.refusals().contains(Refusal.of(Refusal.TOOL, "notes/stamp")))
                .isEqualTo(refused);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void claudeCodesResultIsNotTheEndWhileABackgroundTaskIsListed(boolean announcesIdle) {
        String running = announcesIdle ? "{'type':'system','subtype':'session_state_changed','state':'running'}" : "";
        String idle = running.replace("running", "idle");
        String early = String.join("\n", running, listed("{'task_id':'b'}"), answer("Waiting."), idle);

        assertThat(causeOf(parse("claude", early))).contains(Failure.Cause.NO_OUTPUT);
        AgentResult whole =
                parse("claude", early, listed("{'task_id':'w','ambient':true}"), running, answer("Done."), idle);
        assertThat(whole.failure()).isEmpty();
        assertThat(whole.answer()).contains("Done.");
    }

    private static String retry(int status, String code) {
        return "{'type':'system','subtype':'api_retry','error_status':" + status + ",'error':'" + code + "'}";
    }

    private static String listed(String task) {
        return "{'type':'system','subtype':'background_tasks_changed','tasks':[" + task + "]}";
    }

    private static String answer(String text) {
        return "{'type':'result','subtype':'success','is_error':false,'result':'" + text + "'}";
    }

    private static Optional<Failure.Cause> causeOf(AgentResult result) {
        return result.failure().map(Failure::cause);
    }

    private static AgentResult parse(String agent, String... lines) {
        return Transcript.parse(Transcript.parserFor(agent, event -> {}), json(lines), "");
    }

    private static String json(String... lines) {
        return String.join("\n", lines).replace('\'', '"') + "\n";
    }
}
