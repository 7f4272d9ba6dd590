package dev.agentbridge.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.agentbridge.agents.testkit.Script;
import dev.agentbridge.agents.testkit.ScriptedAgent;
import dev.agentbridge.testing.Machine;
import dev.agentbridge.testing.NeedsSh;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.function.Consumer;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@NeedsSh
class StoredFormatTest {
    private StoredFixture fixture;
    private CliMachine machine;

    @BeforeEach
    void restoreRepository(@TempDir Path directory) throws Exception {
        fixture = new StoredFixture(1, directory);
        machine = fixture.machine;
    }

    @ParameterizedTest
    @ValueSource(strings = {"tasks", "decisions", "usage"})
    void everythingThatWasStoredReadsAsItDid(String command) throws IOException {
        fixture.restoreState();
        fixture.assertPrintsAtLeast(command + ".json", run(command, "--json"));
    }

    @Test
    void aStoredApprovalCanStillBeContinuedAndApplied() throws IOException {
        fixture.restoreState();
        String id = run("approvals", "--json").json().at("/0/id").asText();
        assertThat(run("show", id, "--log").expect(0).stdout()).contains("pending.txt");

        run("approve", id, "--yes", "--continue", "--apply").expect(0);

        assertThat(machine.project.resolve("pending.txt")).hasContent("Café");
    }

    @Test
    void aStoredExportCanStillBeImportedAndApplied() {
        JsonNode task =
                run("import", fixture.file("export.zip"), "--json").expect(0).json();
        assertThat(task.at("/approval/options/0/grant").asText()).isEqualTo("command:make test");
        assertThat(task.path("warnings")).as("its verify command passed").isEmpty();

        run(
                        "apply",
                        task.path("id").asText(),
                        "--verify",
                        task.path("untrusted_verify").asText())
                .expect(0);

        assertThat(machine.project.resolve("pending.txt")).hasContent("Café");
    }

    @ParameterizedTest
    @ValueSource(strings = {"permission:bash", "permission:task", "permission:external_directory"})
    void aWideGrantThatWasStoredAsANarrowSuggestionIsWideNow(String grant) throws IOException {
        fixture.restoreState();
        editPendingTask(task -> suggest(task, grant));

        assertThat(run("approvals", "--json").json().at("/0/approval/options/0").toString())
                .startsWith("{\"grant\":\"" + grant + "\",\"wide\":true,\"suggested\":false");
        assertThat(run("approvals").stdout()).contains(grant + " (wide)").doesNotContain("--grant");
    }

    @Test
    void aDirectoryThatWasStoredWithAnImportIsLeftToTheOwner() throws IOException {
        fixture.restoreState();
        editPendingTask(task -> suggest(task.put("imported", true), "dir:" + machine.root));

        assertThat(run("approvals").stdout()).contains("dir:<absolute path>").doesNotContain("--grant", "dir:/");
    }

    private static void suggest(ObjectNode task, String grant) {
        task.putArray("options")
                .addObject()
                .put("grant", grant)
                .put("wide", false)
                .put("suggested", true);
    }

    private void editPendingTask(Consumer<ObjectNode> edit) throws IOException {
        Path file = machine.state.resolve("tasks/7349c1c1a5e9.json");
        ObjectNode task = (ObjectNode) new ObjectMapper().readTree(file.toFile());
        edit.accept(task);
        Files.writeString(file, task.toString());
    }

    private Machine.Result run(String... arguments) {
        return machine.runHere(
                Terminal.Kind.PLAIN,
                "",
                builder -> builder.adapter(
                        ScriptedAgent.following(Script.start().run("make test").answer("Finished."))),
                arguments);
    }
}
