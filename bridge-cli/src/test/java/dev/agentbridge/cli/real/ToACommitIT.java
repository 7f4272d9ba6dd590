package dev.agentbridge.cli.real;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.agentbridge.agents.testkit.Script;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What follows a first answer: repair, a conflict, a typed answer and the commit. */
class ToACommitIT extends RealAgentFixture {
    private static final String SCHEMA = """
            {
              "$schema": "https://json-schema.org/draft/2020-12/schema",
              "type": "object",
              "properties": {"summary": {"type": "string", "description": "What the heron saw"}},
              "required": ["summary"]
            }
            """;
    private static final String BUILD = "javac -d \"$(mktemp -d -p .)\" Pager.java";
    private static final String PAGER = "class Pager {\n%s}\n";

    @ParameterizedTest
    @EnumSource
    void aFailingBuildIsRepairedAndItsTypedAnswerAppliedByOneCommand(RealAgent agent) throws Exception {
        use(agent);
        repairAndApply(agent);
    }

    @ParameterizedTest
    @EnumSource(names = {"CODEX_177", "OPENCODE_2", "CLAUDE"})
    void theSameHoldsWhileRequestsAreHeld(RealAgent agent) throws Exception {
        use(agent);
        repairAndApply(agent, "--wait-for-approval", "1m");
    }

    @ParameterizedTest
    @EnumSource(names = {"CODEX_177", "OPENCODE_2", "CLAUDE"})
    void aConflictIsResolvedInTheSameConversationAndCommitted(RealAgent agent) throws Exception {
        use(agent);
        allowEveryCommand();
        machine.commit("Pager.java", PAGER.formatted(""));
        JsonNode task = run(
                Script.start().run("sed -i '1a int last;' Pager.java").answer("Added last, as the heron wished."),
                0,
                "delegate",
                "Add last");
        machine.commit("Pager.java", PAGER.formatted("int first;\n"));
        assertThat(run(Script.start(), 7, "apply", id(task))
                        .at("/apply/obstacles/0/message")
                        .asText())
                .contains("--onto HEAD");

        JsonNode merged = run(
                Script.start()
                        .run("cat Pager.java")
                        .run("sed -i '/^[<=>]/d' Pager.java")
                        .answer("Kept both."),
                0,
                "delegate",
                "--from",
                id(task),
                "--onto",
                "HEAD",
                "--continue");

        assertThat(model.requests().get(0))
                .as("the resumed conversation")
                .contains("1a int last;")
                .as("the prompt")
                .contains("| Add last", "| Added last, as the heron wished.", "| Pager.java (modified)", "# Conflicts");
        assertThat(texts(model.requests().get(1)))
                .contains("<<<<<<< the newer commit\nint first;\n=======\nint last;\n");
        assertThat(merged.path("warnings")).isEmpty();
        assertThat(merged.at("/usage/input_tokens").asInt()).isEqualTo(300);
        machine.runHere("apply", id(merged), "--commit").expect(0);
        assertThat(machine.git("show", "HEAD:Pager.java")).isEqualTo(PAGER.formatted("int first;\nint last;\n"));
        assertThat(machine.git("log", "-1", "--format=%s")).isEqualTo("Add last\n");
        assertThat(machine.git("status", "--porcelain")).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(strings = {"\"x-note\":1", "\"prefixItems\":[{}]", "\"pattern\":\"(?i)a\\\\-b\""})
    void aSchemaThatClaudeCodeWouldRefuseGoesIntoThePrompt(String keyword) throws Exception {
        use(RealAgent.CLAUDE);
        Path schema = Files.writeString(
                outside.resolve("schema.json"), "{\"type\":\"object\",\"properties\":{\"a\":{" + keyword + "}}}");

        JsonNode task = run(
                Script.start().answer("```json\n{\"a\": \"a-b\"}\n```"),
                0,
                "delegate",
                "--schema",
                schema.toString(),
                "Answer");

        assertThat(task.at("/answer/a").asText()).isEqualTo("a-b");
        assertThat(model.requests()).singleElement().asString().contains("fits this JSON Schema");
    }

    @Test
    void anAnswerThatClaudeCodeGivesUpOnIsRepairedToo() throws Exception {
        use(RealAgent.CLAUDE);
        Path schema = Files.writeString(outside.resolve("schema.json"), SCHEMA);
        Script misfits = Stream.iterate(Script.start(), script -> script.call("StructuredOutput", "{\"summary\": 1}"))
                .skip(50)
                .findFirst()
                .orElseThrow();
        model.play(misfits);
        model.playBeside(
                request -> request.contains("# Repair 1"),
                Script.start().call("StructuredOutput", "{\"summary\": \"Now.\"}"));

        JsonNode task = machine.runHere("delegate", "--schema", schema.toString(), "--repair", "1", "--json", "Answer")
                .expect(0)
                .json();

        assertThat(task.at("/attempts/0/failure/cause").asText()).isEqualTo("invalid_answer");
        assertThat(task.at("/answer/summary").asText()).isEqualTo("Now.");
    }

    private void repairAndApply(RealAgent agent, String... options) throws Exception {
        allowEveryCommand();
        machine.environment.merge(
                "PATH", Path.of(System.getProperty("java.home"), "bin").toString(), (path, jdk) -> jdk + ":" + path);
        Path schema = Files.writeString(outside.resolve("schema.json"), SCHEMA);
        Script script = Script.start().write("Pager.java", PAGER.formatted("int size = \"ten\";\n"));
        script = typedAnswer(agent, script, "{\"summary\":\"Wrote it.\"}").run("sed -i 's/\"ten\"/10/' Pager.java");
        script = typedAnswer(agent, script, "{\"summary\":\"Wrote and repaired it.\"}");

        JsonNode task = run(
                script,
                0,
                Stream.concat(
                                Stream.of(
                                        "delegate",
                                        "--verify",
                                        BUILD,
                                        "--repair",
                                        "2",
                                        "--schema",
                                        schema.toString(),
                                        "--effort",
                                        "low",
                                        "--apply",
                                        "Write the pager"),
                                Stream.of(options))
                        .toArray(String[]::new));

        assertThat(task.at("/answer/summary").asText()).isEqualTo("Wrote and repaired it.");
        assertThat(task.path("attempts").findValuesAsText("repair_round")).containsExactly("0", "1");
        assertThat(task.path("attempts").findValuesAsText("input_tokens")).containsExactly("200", "200");
        assertThat(task.path("warnings")).isEmpty();
        assertThat(machine.project.resolve("Pager.java")).hasContent(PAGER.formatted("int size = 10;\n"));
        assertThat(model.requests()).hasSize(4);
        assertThat(texts(model.requests().get(0))).contains("Do not commit", BUILD, "What this run may do");
        assertThat(texts(model.requests().get(2)))
                .contains("Wrote it.", "# Repair 1 of 2", "| Pager.java:2: error: incompatible types");
        for (String body : model.requests()) {
            JsonNode request = new ObjectMapper().readTree(body);
            assertThat(request.at(
                                    switch (agent.type) {
                                        case "codex" -> "/reasoning/effort";
                                        case "claude" -> "/output_config/effort";
                                        default -> "/reasoning_effort";
                                    })
                            .asText())
                    .isEqualTo("low");
            assertThat(request.at(
                                    switch (agent.type) {
                                        case "codex" -> "/text/format/schema";
                                        case "claude" -> "/tools";
                                        default -> "/messages";
                                    })
                            .toString())
                    .contains("What the heron saw");
        }
    }

    private void allowEveryCommand() throws IOException {
        editOpenCodeSettings(
                settings -> settings.withObjectProperty("permission").put("bash", "allow"));
        Files.writeString(
                Files.createDirectories(machine.home.resolve(".claude")).resolve("settings.json"),
                "{\"permissions\":{\"allow\":[\"Bash\"]}}");
    }

    private static Script typedAnswer(RealAgent agent, Script script, String json) {
        return agent == RealAgent.CLAUDE ? script.call("StructuredOutput", json) : script.answer(json);
    }

    /** A request with its JSON escapes undone, once, as far as these tests need. */
    private static String texts(String request) {
        return request.replace("\\n", "\n").replace("\\\"", "\"");
    }
}
