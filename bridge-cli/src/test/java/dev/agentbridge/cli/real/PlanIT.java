package dev.agentbridge.cli.real;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.agentbridge.agents.testkit.Script;
import dev.agentbridge.testing.Machine;
import dev.agentbridge.testing.Polling;
import java.nio.file.Files;
import java.util.Optional;
import org.junit.jupiter.api.Test;

/** A plan on three agents, from a kill and a refusal to its apply. */
class PlanIT extends RealAgentFixture {
    private static final String PLAN = """
        {"name": "export", "verify": "test -s Report.java", "steps": [
          {"id": "model", "task": "Add the Report type"},
          {"id": "csv", "task": "Write it as CSV", "after": ["model"], "agent": "codex"},
          {"id": "json", "task": "Write it as JSON", "after": ["model"], "agent": "claude", "repair": 2},
          {"id": "docs", "task": "Document both", "after": ["csv", "json"], "owns": ["docs"]}]}
        """;

    @Test
    void aPlanIsKilledIsRefusedAndAfterOneApprovalIsApplied() throws Exception {
        use(RealAgent.OPENCODE_2);
        use(RealAgent.CODEX_177);
        use(RealAgent.CLAUDE);
        editOpenCodeSettings(
                settings -> settings.withObjectProperty("permission").put("bash", "allow"));
        String plan = Files.writeString(outside.resolve("export.json"), PLAN).toString();
        Script json = Script.start()
                .write("Json.java", "class Json {}\n")
                .run(guardedCommand())
                .answer("The egret writes JSON.");
        play(
                "Add the Report type",
                Script.start()
                        .write("Report.java", "record Report() {}\n")
                        .run("ls missing; exit 3")
                        .answer("The heron made Report."));
        play(
                "Write it as CSV",
                Script.start()
                        .run("cp Report.java Csv.java")
                        .run("ls missing; exit 4")
                        .pause(Polling.PATIENCE));
        play("Write it as JSON", Script.start().run("ls missing").pause(Polling.PATIENCE));

        Machine.Running first = machine.start("plan", plan, "--apply");
        Polling.eventually(
                "both steps' commands",
                () -> Optional.of(Files.readString(first.stderr()))
                        .filter(shown -> shown.contains("exit 4: ls missing") && shown.contains("exit 2: ls missing")));
        first.process().destroyForcibly();
        assertThat(first.await().stderr()).contains("exit 3: ls missing");

        model.play(Script.start());
        play("Write it as CSV", Script.start().run("cat Csv.java").answer("The stork writes CSV."));
        play("Write it as JSON", json);
        JsonNode refused =
                machine.run("plan", plan, "--apply", "--json").expect(3).json();
        assertThat(refused.path("steps")
                        .valueStream()
                        .map(step -> step.path("state").asText()))
                .containsExactly("done", "done", "needs_approval", "blocked");
        assertThat(model.requests())
                .anyMatch(request -> request.contains("# Work so far") && request.contains("record Report() {}"));
        assertThat(machine.git("status", "--porcelain")).isEmpty();

        model.play(json);
        String rerun = id(machine.run(approval(refused.at("/steps/2/task"), "--detach", "--json"))
                .expect(0)
                .json());
        machine.run("watch", rerun).expect(0);
        model.play(Script.start().run("mkdir docs; cat *.java > docs/export.md").answer("Documented."));
        JsonNode done = machine.run("plan", plan, "--apply", "--json").expect(0).json();

        assertThat(model.requests().get(0))
                .contains("| The heron made Report.", "| The stork writes CSV.", "| The egret writes JSON.");
        assertThat(done.path("steps")
                        .valueStream()
                        .map(step -> step.at("/task/agent").asText()))
                .containsExactly("opencode", "codex", "claude", "opencode");
        assertThat(machine.project.resolve("docs/export.md"))
                .hasContent("record Report() {}\nclass Json {}\nrecord Report() {}\n");
        assertThat(proof()).exists();
        assertThat(machine.runHere("tasks", "--label", "plan=export", "--json")
                        .json()
                        .valueStream()
                        .map(task -> task.at("/labels/step").asText() + " "
                                + task.at("/failure/cause").asText("ended")))
                .containsExactlyInAnyOrder(
                        "model ended",
                        "csv interrupted",
                        "json interrupted",
                        "csv ended",
                        "json ended",
                        "json ended",
                        "docs ended");
    }

    private void play(String task, Script script) {
        model.playBeside(request -> request.contains("# Task\\n\\n" + task), script);
    }
}
