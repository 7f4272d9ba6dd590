package dev.agentbridge.cli.real;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.agentbridge.agents.testkit.Script;
import dev.agentbridge.testing.Machine;
import dev.agentbridge.testing.Polling;
import java.io.IOException;

/** A machine on which the owner answers requests while the agent waits. */
abstract class LiveFixture extends RealAgentFixture {

    Machine.Running delegate(Script script, String wait) throws IOException, InterruptedException {
        model.play(script);
        return machine.start("delegate", "--wait-for-approval", wait, "--json", "Leave the proof");
    }

    JsonNode waiting(String otherThan) throws Exception {
        return Polling.eventually("a waiting request", () -> {
            JsonNode tasks = machine.runHere("tasks", "--json").json();
            assertThat(tasks.findValues("ended_at"))
                    .as("no task has ended: %s", tasks)
                    .allMatch(JsonNode::isNull);
            Thread.sleep(200);
            return tasks.valueStream()
                    .filter(task ->
                            !requestId(task).isEmpty() && !requestId(task).equals(otherThan))
                    .findFirst();
        });
    }

    Machine.Result allow(JsonNode task) throws Exception {
        return machine.run("approve", id(task), "--request", requestId(task), "--grant", "once", "--yes");
    }

    static String requestId(JsonNode task) {
        return task.at("/approval/request_id").asText();
    }
}
