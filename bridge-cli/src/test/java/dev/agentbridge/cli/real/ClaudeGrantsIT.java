package dev.agentbridge.cli.real;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.agentbridge.agents.testkit.Script;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The grants for reading, fetching and tools. */
class ClaudeGrantsIT extends ClaudeFixture {

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aReadGrantOpensOneFileAndOnlyForReading(boolean live) throws Exception {
        Path wanted = Files.writeString(outside.resolve("notes (1).txt"), "the-wanted-text");
        Path other = Files.writeString(outside.resolve("other.txt"), "the-other-text");
        JsonNode first = run(read(Script.start(), wanted).answer("Stopped."), 3, delegate(live));
        assertThat(options(first)).containsExactly("read:" + wanted, "dir:");

        JsonNode rerun = run(
                read(read(Script.start(), wanted), other)
                        .write(wanted.toString(), "new")
                        .answer("Stopped."),
                3,
                approval(first));

        assertThat(refused(rerun)).containsExactly(other.toString(), wanted.toString());
        assertThat(String.join("", model.requests()))
                .contains("the-wanted-text")
                .doesNotContain("the-other-text");
        assertThat(wanted).hasContent("the-wanted-text");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aHostGrantOpensOneHost(boolean live) throws Exception {
        Script script = fetch(Script.start(), "https://docs.example.test/guide");
        JsonNode first = run(script.answer("Stopped."), 3, delegate(live));
        assertThat(options(first)).containsExactly("host:docs.example.test");
        assertThat(proxied).isEmpty();

        JsonNode rerun = run(fetch(script, "https://sub.docs.example.test/").answer("Stopped."), 3, approval(first));

        assertThat(refused(rerun)).containsExactly("https://sub.docs.example.test/");
        assertThat(proxied).containsOnly("CONNECT docs.example.test:443 HTTP/1.1");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aToolGrantOpensOneToolOfAServer(boolean live) throws Exception {
        ownerMcpServer(mcpServer());
        Script script = Script.start().call("mcp__notes__stamp", "{}");
        JsonNode first = run(script.answer("Stopped."), 3, delegate(live));
        assertThat(options(first)).containsExactly("tool:mcp__notes__stamp");
        assertThat(proof()).doesNotExist();

        JsonNode rerun = run(script.call("mcp__notes__other", "{}").answer("Stopped."), 3, approval(first));

        assertThat(refused(rerun)).containsExactly("mcp__notes__other");
        assertThat(proof()).hasContent("stamp");
    }

    @Test
    void aBuiltInToolIsGrantedByNameAndMonitorByItsCommand() throws Exception {
        Script script = Script.start()
                .call("WebSearch", "{\"query\":\"herons\"}")
                .call("Monitor", "{\"command\":\"touch made\",\"description\":\"d\",\"timeout_ms\":5000}");
        Script workflow = script.call(
                "Workflow", json(Map.of("script", "export const meta = {name: 'w', description: 'd'}\nreturn 1")));
        JsonNode first = run(workflow.answer("Stopped."), 3, DELEGATE);
        assertThat(options(first)).containsExactly("command:touch made", "tool:WebSearch", "dir:", "tool:Workflow");
        assertThat(first.at("/approval/options/3/wide").asBoolean()).isTrue();

        // The search is a request of its own to the model, and takes one step of the script.
        run(
                Script.start()
                        .call("WebSearch", "{\"query\":\"herons\"}")
                        .answer("Herons wade.")
                        .call("Monitor", "{\"command\":\"touch made\",\"description\":\"d\",\"timeout_ms\":5000}")
                        .answer("Finished."),
                0,
                approval(first));

        assertThat(model.requests().get(2)).contains("Herons wade.");
        assertThat(machine.project.resolve("made")).exists();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void nothingIsOfferedAgainstTheOwnersRulesAndHooks(boolean live) throws Exception {
        Path secret = Files.writeString(outside.resolve("secret.txt"), "secret");
        ownerSettings(Map.of(
                "permissions", Map.of("deny", List.of("Read(/" + secret + ")", "WebFetch(domain:docs.example.test)")),
                "hooks", hook("PreToolUse", "if grep -q 'touch made'; then echo no >&2; exit 2; fi")));

        JsonNode task = run(
                fetch(read(Script.start(), secret), "https://docs.example.test/")
                        .run("touch made")
                        .answer("Stopped."),
                3,
                delegate(live));

        assertThat(task.path("refusals").findValuesAsText("reason")).hasSize(3).containsOnly("denied_by_rule");
        assertThat(options(task)).isSubsetOf("dir:");
    }

    private static Script read(Script script, Path file) throws IOException {
        return script.call("Read", json(Map.of("file_path", file.toString())));
    }

    private static Script fetch(Script script, String address) throws IOException {
        return script.call("WebFetch", json(Map.of("url", address, "prompt", "Sum it up")));
    }
}
