package dev.agentbridge.cli.real;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.agentbridge.AgentBridge;
import dev.agentbridge.ApprovalHandler;
import dev.agentbridge.agents.testkit.Script;
import dev.agentbridge.model.Change;
import dev.agentbridge.model.Task;
import dev.agentbridge.model.TaskRequest;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What real opencode sessions do beyond commands and edits: questions, sub-agents and errors. */
class OpenCodeSessionsIT extends RealAgentFixture {
    private static final String[] DELEGATE = {"delegate", "Do it"};
    private static final String SUB_AGENT =
            "{\"description\":\"Help\",\"prompt\":\"Help out\",\"agent\":\"general\",\"subagent_type\":\"general\"%s}";

    @Test
    void aQuestionIsNoRefusalAndAModelWithNoPriceHasNoCost() throws Exception {
        use(RealAgent.OPENCODE_2);
        editOpenCodeSettings(
                settings -> settings.withObject("/provider/scripted/models/m").remove("cost"));
        String question =
                "{\"questions\":[{\"question\":\"Which?\",\"header\":\"Pick\",\"options\":[{\"label\":\"a\",\"description\":\"a\"}]}]}";

        JsonNode task = run(Script.start().call("question", question).answer("I took a."), 0, DELEGATE);

        assertThat(refused(task)).isEmpty();
        assertThat(task.path("warnings").toString()).contains("asked a question");
        assertThat(task.path("usage").toString()).isEqualTo("{\"input_tokens\":200,\"output_tokens\":40}");
    }

    @Test
    void aSubAgentsRequestsAreHeldOnVersion1() throws Exception {
        use(RealAgent.OPENCODE_1);
        editOpenCodeSettings(
                settings -> settings.withObjectProperty("permission").put("webfetch", "ask"));
        String fetch = model.address() + "/page";
        model.play(Script.start()
                .call("task", SUB_AGENT.formatted(""))
                .run("touch main")
                .answer("Finished."));
        playSubAgent(Script.start()
                .run("touch one && touch two")
                .call("webfetch", "{\"url\":\"" + fetch + "\",\"format\":\"text\"}")
                .run("touch declined")
                .answer("Helped."));
        List<String> asked = new CopyOnWriteArrayList<>();

        try (AgentBridge bridge = machine.bridge()
                .approvalHandler((task, request) -> {
                    asked.add(request.detail());
                    return request.detail().contains("declined")
                            ? ApprovalHandler.Answer.DECLINE
                            : ApprovalHandler.Answer.ALLOW;
                })
                .open()) {
            Task task = bridge.tasks()
                    .run(TaskRequest.builder("Do it")
                            .workspace(machine.project)
                            .waitForApproval(Duration.ofMinutes(5))
                            .build());

            assertThat(task.response()).as("%s", task).contains("Finished.");
            assertThat(asked).containsExactly("touch one && touch two", fetch, "touch declined", "touch main");
            assertThat(task.changes()).extracting(Change::path).containsExactly("main", "one", "two");
            assertThat(task.usage().isPartial()).isTrue();
        }
    }

    @ParameterizedTest
    @CsvSource({"false,false", "true,false", "false,true", "true,true"})
    void aSubAgentIsCountedAndOneLeftInTheBackgroundIsNoSuccess(boolean background, boolean live) throws Exception {
        use(RealAgent.OPENCODE_2);
        model.play(Script.start()
                .call("subagent", SUB_AGENT.formatted(",\"background\":" + background))
                .answer("Finished."));
        playSubAgent(Script.start()
                .pause(Duration.ofMinutes(background ? 5 : 0))
                .write("helped.txt", "yes\n")
                .answer("Helped."));

        JsonNode task = (live
                        ? machine.run("delegate", "Do it", "--json", "--wait-for-approval", "1m")
                        : machine.run("delegate", "Do it", "--json"))
                .expect(background ? 1 : 0)
                .json();

        assertThat(task.path("response").asText()).isEqualTo("Finished.");
        if (background) {
            assertThat(task.at("/failure/message").asText()).contains("still working");
        } else {
            assertThat(task.at("/usage/input_tokens").asInt()).isEqualTo(400);
        }
    }

    @Test
    void spentCreditsAreAQuotaThatWaitingDoesNotCure() throws Exception {
        use(RealAgent.OPENCODE_2);
        String body =
                "{\"error\":{\"type\":\"insufficient_quota\",\"code\":\"insufficient_quota\",\"message\":\"No balance\"}}";

        JsonNode task = run(Script.start().respondWithError(429, body), 5, DELEGATE);

        assertThat(task.at("/failure/retryable").asText()).isEqualTo("false");
    }

    @Test
    void anAgentThatPrintsNothingWhileItChangesFilesIsNotIdle() throws Exception {
        use(RealAgent.OPENCODE_2, Map.of("auto_approve", true));
        // opencode reports a command only when it has ended.
        Script script = Script.start()
                .run("for i in $(seq 35); do echo $i > progress; sleep 1; done")
                .answer("Finished.");

        run(script, 0, "delegate", "Do it", "--idle-timeout", "30s");
    }

    private void playSubAgent(Script script) {
        model.playBeside(request -> !request.contains("# Paths you own"), script);
    }
}
