package dev.agentbridge.cli.real;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.agentbridge.agents.testkit.Script;
import dev.agentbridge.testing.Machine;
import dev.agentbridge.testing.Polling;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class LiveApprovalIT extends LiveFixture {

    @BeforeEach
    void askOnlyAboutCommands() throws IOException {
        allowOutsideDirectories();
    }

    @ParameterizedTest
    @EnumSource
    @Tag(EVERY_RELEASE)
    void anAnswerCoversOneCallAndADeclinedOneIsNotPending(RealAgent agent) throws Exception {
        use(agent);
        Machine.Running delegate = delegate(
                Script.start()
                        .runOutsideSandbox(guardedCommand())
                        .runOutsideSandbox(guardedCommand())
                        .answer("Finished."),
                "10m");

        JsonNode first = waiting("");
        assertThat(first.at("/approval/request/target").asText()).isEqualTo(guardedCommand());
        assertThat(first.at("/approval/options/0/wide").asBoolean()).isEqualTo(agent.isCodex());
        assertThat(proof()).doesNotExist();
        allow(first).expect(0);

        JsonNode second = waiting(requestId(first));
        Files.delete(proof());
        allow(first).expect(7);
        machine.run("dismiss", id(second), "--request", requestId(second), "--yes")
                .expect(0);

        // opencode 2.x ends its turn at a rejection.
        JsonNode task =
                delegate.await().expect(agent == RealAgent.OPENCODE_2 ? 1 : 0).json();
        assertThat(task.path("refusals").findValuesAsText("reason")).containsExactly("declined");
        assertThat(proof()).doesNotExist();
        assertThat(machine.run("approvals", "--json").json()).isEmpty();
        assertThat(machine.run("decisions", "--json").json())
                .extracting(decision -> decision.path("action").asText() + " " + decision.path("accepted"))
                .containsExactly("allow true", "allow false", "decline true");
    }

    @ParameterizedTest
    @EnumSource
    void anUnansweredRequestExpiresIntoTheQueueAndCanBeContinued(RealAgent agent) throws Exception {
        use(agent);

        JsonNode task = delegate(
                        Script.start().runOutsideSandbox(guardedCommand()).answer("Stopped."), "1s")
                .await()
                .expect(3)
                .json();
        assertThat(task.at("/approval/state").asText()).isEqualTo("pending");
        assertThat(refused(task)).containsExactly(guardedCommand());
        assertThat(proof()).doesNotExist();

        JsonNode rerun = run(Script.start().run(guardedCommand()).answer("Finished."), 0, approval(task, "--continue"));
        // opencode 2.x can move a session only in a one-shot run, which the task says.
        assertThat(rerun.path("warnings")).hasSize(agent == RealAgent.OPENCODE_2 ? 1 : 0);
        assertThat(model.requests().get(0)).as("the resumed conversation").contains(guardedCommand());
        assertThat(proof()).exists();
    }

    @ParameterizedTest
    @EnumSource
    void cancelStopsAnAllowedCommand(RealAgent agent) throws Exception {
        use(agent);
        Path script = Files.writeString(
                machine.root.resolve("hang.sh"),
                "echo $$ > " + proof() + ".tmp; mv " + proof() + ".tmp " + proof() + "; exec sleep 600\n");
        Machine.Running delegate =
                delegate(Script.start().runOutsideSandbox("sh " + script).answer("Finished."), "10m");
        JsonNode held = waiting("");
        allow(held).expect(0);
        long pid = Polling.eventually(
                "the command's start",
                () -> Files.exists(proof())
                        ? Optional.of(Long.parseLong(Files.readString(proof()).strip()))
                        : Optional.empty());

        machine.run("cancel", id(held)).expect(0);

        assertThat(delegate.await().expect(130).json().path("status").asText()).isEqualTo("canceled");
        // A dead process that nobody has reaped has no command any more.
        assertThat(ProcessHandle.of(pid).flatMap(process -> process.info().command()))
                .isEmpty();
    }

    @ParameterizedTest
    @EnumSource
    void theOwnerSeesAnEditsDiff(RealAgent agent) throws Exception {
        use(agent);
        editOpenCodeSettings(
                settings -> settings.withObjectProperty("permission").put("edit", "ask"));
        Machine.Running delegate = delegate(
                Script.start().write(proof().toString(), "the new line\n").answer("Finished."), "10m");

        JsonNode held = waiting("");
        assertThat(held.at("/approval/request/action").asText()).isEqualTo("edit");
        assertThat(machine.run("approvals").stdout())
                .contains(proof().toString(), "the new line", "--request " + requestId(held));
        allow(held).expect(0);

        assertThat(delegate.await().expect(0).json().path("refusals")).isEmpty();
        assertThat(proof()).hasContent("the new line");
    }

    @Test
    void anyAcpAgentRunsFromItsExecutableAndArguments() throws Exception {
        machine.configure(Map.of(
                "agents",
                Map.of(
                        "other",
                        Map.of(
                                "type",
                                "acp",
                                "executable",
                                RealAgent.OPENCODE_2.executable().toString(),
                                "args",
                                List.of("acp"),
                                "model",
                                "scripted/m",
                                "pass_env",
                                List.of("OPENCODE_*")))));
        Machine.Running delegate = delegate(Script.start().run(guardedCommand()).answer("Finished."), "10m");

        allow(waiting("")).expect(0);

        assertThat(delegate.await().expect(0).json().path("response").asText()).isEqualTo("Finished.");
        assertThat(proof()).exists();
    }
}
