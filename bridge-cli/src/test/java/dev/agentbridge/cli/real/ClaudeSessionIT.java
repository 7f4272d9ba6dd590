package dev.agentbridge.cli.real;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.sun.net.httpserver.HttpServer;
import dev.agentbridge.agents.testkit.Script;
import dev.agentbridge.testing.Machine;
import dev.agentbridge.testing.Polling;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Sub-agents, questions, totals and endings. */
class ClaudeSessionIT extends ClaudeFixture {
    private static final String SUB_AGENT =
            "{\"description\":\"Write\",\"prompt\":\"the-sub-task\",\"subagent_type\":\"general-purpose\",\"run_in_background\":true}";

    @ParameterizedTest
    @CsvSource({"false, false", "true, false", "false, true", "true, true"})
    void aSubAgentsWorkIsDoneAndCounted(boolean live, boolean ownerWantsBackground) throws Exception {
        if (ownerWantsBackground) {
            machine.environment.put("CLAUDE_CODE_DISABLE_BACKGROUND_TASKS", "0");
        }
        ownerSettings(Map.of("permissions", Map.of("allow", List.of("Bash(touch made)"))));

        JsonNode task = runWithSubAgent(
                Script.start().call("Agent", SUB_AGENT).answer("Waiting.").answer("Finished."), live, 0);

        assertThat(machine.project.resolve("made")).exists();
        assertThat(task.path("response").asText()).isEqualTo(ownerWantsBackground ? "Finished." : "Waiting.");
        assertEveryRequestIsCounted(task);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aWorkflowIsWaitedForAndAnEmptyResultKeepsTheAnswer(boolean live) throws Exception {
        ownerSettings(Map.of("permissions", Map.of("allow", List.of("Workflow", "Bash(touch made)"))));
        String workflow = json(
                Map.of("script", "export const meta = {name: 'w', description: 'd'}\nawait agent('the-sub-task')"));

        JsonNode task = runWithSubAgent(
                Script.start()
                        .call("Workflow", workflow)
                        .answer("The answer.")
                        .answer("")
                        .answer(""),
                live,
                0);

        assertThat(machine.project.resolve("made")).exists();
        assertThat(task.path("response").asText()).isEqualTo("The answer.");
        assertEveryRequestIsCounted(task);
    }

    @ParameterizedTest
    @CsvSource({"false, 1", "true, 1", "false, 0"})
    void aSubAgentsRefusalCanBeApproved(boolean live, String backgroundOff) throws Exception {
        machine.environment.put("CLAUDE_CODE_DISABLE_BACKGROUND_TASKS", backgroundOff);

        JsonNode task = runWithSubAgent(Script.start().call("Agent", SUB_AGENT).answer("Stopped."), live, 3);

        assertThat(refused(task)).containsExactly("touch made");
        assertThat(options(task)).contains("command:touch made");
    }

    @Test
    void aCommandInTheBackgroundIsWaitedFor() throws Exception {
        machine.environment.put("CLAUDE_CODE_DISABLE_BACKGROUND_TASKS", "0");
        ownerSettings(Map.of("permissions", Map.of("allow", List.of("Bash"))));
        String command = json(Map.of("command", "sleep 2; touch made", "run_in_background", true));

        run(Script.start().call("Bash", command).answer("Waiting.").answer("Finished."), 0, delegate(true));

        assertThat(machine.project.resolve("made")).exists();
    }

    @Test
    void aResumedRunCountsOnlyItself() throws Exception {
        JsonNode first = runWithSubAgent(Script.start().call("Agent", SUB_AGENT).answer("Stopped."), false, 3);

        assertEveryRequestIsCounted(
                run(Script.start().run("touch made").answer("Finished."), 0, approval(first, "--continue")));
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aQuestionIsNoRefusal(boolean live) throws Exception {
        String question = """
                {"questions": [{"question": "Which?", "header": "Pick", "multiSelect": false, "options": [
                  {"label": "a", "description": "One"}, {"label": "b", "description": "Other"}]}]}""";

        JsonNode task = run(Script.start().call("AskUserQuestion", question).answer("I chose a."), 0, delegate(live));

        assertThat(refused(task)).isEmpty();
        assertThat(model.requests().get(1)).contains(live ? "Nobody can answer questions" : "No such tool");
    }

    @Test
    void anMcpServersQuestionIsDeclinedWithAWarning() throws Exception {
        ownerMcpServer(List.of(onPath("node").toString(), "-e", """
                const send = (message) => console.log(JSON.stringify({ jsonrpc: "2.0", ...message }));
                let call;
                require("readline").createInterface({ input: process.stdin }).on("line", (line) => {
                  const { id, method, params, result } = JSON.parse(line);
                  if (method === "initialize") {
                    const serverInfo = { name: "notes", version: "1" };
                    send({ id, result: { protocolVersion: params.protocolVersion, capabilities: { tools: {} }, serverInfo } });
                  } else if (method === "tools/list") {
                    send({ id, result: { tools: [{ name: "ask", inputSchema: { type: "object" } }] } });
                  } else if (method === "tools/call") {
                    call = id;
                    const requestedSchema = { type: "object", properties: { name: { type: "string" } } };
                    send({ id: "q", method: "elicitation/create", params: { message: "Your name?", requestedSchema } });
                  } else if (id === "q") {
                    send({ id: call, result: { content: [{ type: "text", text: "got-" + result.action }] } });
                  } else if (id !== undefined) {
                    send({ id, error: { code: -32601, message: "Unknown method" } });
                  }
                });"""));
        ownerSettings(Map.of("permissions", Map.of("allow", List.of("mcp__notes__ask"))));

        JsonNode task = run(Script.start().call("mcp__notes__ask", "{}").answer("Finished."), 0, delegate(true));

        assertThat(model.requests().get(1)).contains("got-decline");
        assertThat(task.path("warnings").toString()).contains("Your name?");
    }

    @Test
    void aModelWithNoPriceHasNoCost() throws Exception {
        JsonNode task = run(Script.start().answer("Finished."), 0, "delegate", "--model", "made-up-1", "Do it");

        assertThat(task.at("/usage/input_tokens").asInt()).isEqualTo(100);
        assertThat(task.at("/usage/cost_usd").isNumber()).isFalse();
        assertThat(task.at("/usage/partial").asBoolean()).isTrue();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aCanceledRunsTotalsArePartial(boolean live) throws Exception {
        model.play(Script.start().run("git status").pause(Duration.ofMinutes(10)));
        Machine.Running running = machine.start(
                Stream.concat(Stream.of(delegate(live)), Stream.of("--json")).toArray(String[]::new));
        String id = Polling.eventually(
                "the first tokens",
                () -> machine.runHere("tasks", "--json")
                        .json()
                        .valueStream()
                        .filter(task -> task.at("/usage/input_tokens").asInt() > 0)
                        .map(RealAgentFixture::id)
                        .findFirst());

        machine.run("cancel", id).expect(0);

        JsonNode usage = running.await().expect(130).json().path("usage");
        assertThat(usage.path("input_tokens").asInt()).isEqualTo(100);
        assertThat(usage.path("partial").asBoolean()).isTrue();
    }

    @ParameterizedTest
    @CsvSource({"false, UserPromptSubmit", "true, UserPromptSubmit", "false, PostToolUse", "true, PostToolUse"})
    void aRunThatAHookEndsIsNoSuccess(boolean live, String event) throws Exception {
        ownerSettings(Map.of("hooks", hook(event, "echo '{\"continue\":false,\"stopReason\":\"not today\"}'")));

        JsonNode task = run(Script.start().run("git status").answer("Finished."), 1, delegate(live));

        assertThat(task.at("/failure/cause").asText()).isEqualTo("agent_error");
        assertThat(task.at("/failure/message").asText()).contains("hook");
    }

    @ParameterizedTest
    @CsvSource({
        "false, 529, overloaded_error, Overloaded, agent_error, true",
        "true, 500, api_error, Oops, agent_error, true",
        "false, 400, invalid_request_error, Bad field, agent_error, false",
        "true, 400, invalid_request_error, Your credit balance is too low, quota, false",
        "false, 429, rate_limit_error, Slow down, quota, true"
    })
    void onlyWhatPassesByItselfIsRetryable(
            boolean live, int status, String type, String message, String cause, boolean retryable) throws Exception {
        model.play(Script.start().respondWithError(status, errorBody(type, message)));

        JsonNode failure = failureOfARun(live);

        assertThat(failure.path("cause").asText()).isEqualTo(cause);
        assertThat(failure.path("retryable").asBoolean()).isEqualTo(retryable);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aSubscriptionsResetTimeSetsTheCoolDown(boolean live) throws Exception {
        Instant reset = Instant.now().plus(Duration.ofHours(4));
        byte[] body = errorBody("rate_limit_error", "Limit reached").getBytes(UTF_8);
        HttpServer limited = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        limited.createContext("/", exchange -> {
            try (exchange) {
                exchange.getRequestBody().readAllBytes();
                Map.of("status", "rejected", "representative-claim", "five_hour", "reset", "" + reset.getEpochSecond())
                        .forEach((name, value) ->
                                exchange.getResponseHeaders().set("anthropic-ratelimit-unified-" + name, value));
                exchange.sendResponseHeaders(429, body.length);
                exchange.getResponseBody().write(body);
            }
        });
        limited.start();
        try {
            machine.environment.remove("ANTHROPIC_API_KEY");
            machine.environment.put("CLAUDE_CODE_OAUTH_TOKEN", "dummy");
            machine.environment.put(
                    "ANTHROPIC_BASE_URL",
                    "http://127.0.0.1:" + limited.getAddress().getPort());

            JsonNode failure = failureOfARun(live);

            assertThat(failure.path("cause").asText()).isEqualTo("quota");
            assertThat(failure.path("retryable").asBoolean()).isTrue();
        } finally {
            limited.stop(0);
        }
        assertThat(machine.run("agents", "--json").json().findValues("cooling_until"))
                .filteredOn(JsonNode::isTextual)
                .singleElement()
                .satisfies(until -> assertThat(Instant.parse(until.asText()))
                        .isBetween(reset.minusSeconds(1), reset.plus(Duration.ofMinutes(10))));
    }

    private JsonNode runWithSubAgent(Script main, boolean live, int exitCode) throws Exception {
        model.play(main);
        // The main conversation quotes the sub-task too, but only it is offered the Workflow tool.
        model.playBeside(
                request -> request.contains("the-sub-task") && !request.contains("\"name\":\"Workflow\""),
                Script.start().pause(Duration.ofSeconds(1)).run("touch made").answer("Written."));
        return start(live).expect(exitCode).json();
    }

    private JsonNode failureOfARun(boolean live) throws Exception {
        return start(live).json().path("failure");
    }

    private Machine.Result start(boolean live) throws Exception {
        return machine.run(
                Stream.concat(Stream.of(delegate(live)), Stream.of("--json")).toArray(String[]::new));
    }

    private void assertEveryRequestIsCounted(JsonNode task) {
        int requests = model.requests().size();
        assertThat(task.at("/usage/input_tokens").asInt()).isEqualTo(100 * requests);
        assertThat(task.at("/usage/output_tokens").asInt()).isEqualTo(20 * requests);
        assertThat(task.at("/usage/cost_usd").asDouble()).isPositive();
        assertThat(task.at("/usage/partial").asBoolean()).isFalse();
    }

    private static String errorBody(String type, String message) throws IOException {
        return json(Map.of("type", "error", "error", Map.of("type", type, "message", message)));
    }
}
