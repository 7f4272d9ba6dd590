package dev.agentbridge.cli.worktrees;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.agentbridge.AgentBridge;
import dev.agentbridge.model.BridgeException;
import dev.agentbridge.model.Task;
import dev.agentbridge.model.TaskRequest;
import dev.agentbridge.testing.Machine;
import dev.agentbridge.testing.NeedsSh;
import java.io.IOException;
import java.math.BigDecimal;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Tasks with a schema. */
@NeedsSh
class TypedAnswerTest {
    private static final String SCHEMA = """
            {
              // What a review comes to.
              "type": "object",
              "properties": {"verdict": {"enum": ["good", "bad"]}, "score": {"type": "number"}},
              "required": ["verdict"],
            }
            """;

    private Owner owner;

    @BeforeEach
    void makeOwner(@TempDir Path directory) throws Exception {
        owner = new Owner(directory);
    }

    record Review(String verdict, BigDecimal score) {}

    private String schemaFile() throws IOException {
        return Files.writeString(owner.machine.root.resolve("schema.json"), "\uFEFF" + SCHEMA.replace("\n", "\r\n"))
                .toString();
    }

    @Test
    void aValidAnswerIsPrintedAsJsonWithEveryDigit(@TempDir Path elsewhere) throws Exception {
        String answer = "{\"verdict\":\"good\",\"score\":0.10000000000000000000001}";
        String script = Owner.savingPrompt("touch a; echo '" + answer + "'");

        Machine.Result result = owner.run("delegate", script, "--schema", schemaFile(), "--apply", "--json")
                .expect(0);

        assertThat(result.stdout()).contains("\"answer\":" + answer);
        assertThat(owner.prompt(0)).contains("JSON Schema", "\"required\":[\"verdict\"]");
        Owner other = new Owner(elsewhere);
        other.replaceProject("git clone -q '" + owner.project + "' project");
        owner.expect(
                0,
                "export",
                result.json().get("id").asText(),
                "--output",
                elsewhere.resolve("task.zip").toString());
        assertThat(other.run("import", elsewhere.resolve("task.zip").toString(), "--json")
                        .expect(0)
                        .stdout())
                .contains("\"answer\":" + answer);
        assertThat(owner.delegate("echo '" + answer + "'").json().get("answer").isNull())
                .isTrue();
    }

    @Test
    void theSdkBindsItToARecord() throws Exception {
        try (AgentBridge bridge = owner.open()) {
            Task task = bridge.tasks()
                    .run(TaskRequest.builder("echo '{\"verdict\": \"bad\", \"score\": 1.50, \"more\": 1}'")
                            .workspace(owner.project)
                            .schema(SCHEMA)
                            .build());

            assertThat(task.answer(Review.class)).contains(new Review("bad", new BigDecimal("1.50")));
            assertThatThrownBy(() -> task.answer(Integer.class))
                    .isInstanceOf(BridgeException.class)
                    .hasMessageContaining("java.lang.Integer");
        }
    }

    @Test
    void oneThatDoesNotFitIsRepairedOrFailsTheTaskWithTheReasons() throws Exception {
        String script = Owner.savingPrompt("""
                touch a
                case $ROUND in
                0) echo '{"verdict": "fine", "score": "high"}';;
                1) echo 'It is good.';;
                2) echo '{"verdict": "good"}';;
                esac""");

        Owner.Printed failed = owner.delegate(1, script, "--schema", schemaFile());
        Owner.Printed repaired = owner.delegate(script, "--schema", schemaFile(), "--repair", "2");

        assertThat(failed.text("/failure/cause")).isEqualTo("invalid_answer");
        assertThat(failed.text("/failure/message")).contains("$.verdict: ", "$.score: ");
        assertThat(failed.json().get("answer").isNull()).isTrue();
        assertThat(owner.refusalOf(failed)).containsExactly("not_completed");
        assertThat(owner.prompt(1)).contains("| $.verdict: ");
        assertThat(owner.prompt(2)).contains("| it is not JSON");
        assertThat(repaired.text("/answer/verdict")).isEqualTo("good");
        assertThat(repaired.json().get("attempts").findValuesAsText("cause"))
                .containsExactly("invalid_answer", "invalid_answer");
    }

    @Test
    void aSchemaThatCannotBeUsedIsRefusedBeforeTheAgentRuns() throws Exception {
        Path file = Files.writeString(owner.machine.root.resolve("bad.json"), "{\"type\": \"objekt\"}");

        assertThat(owner.delegate(2, "true", "--schema", file.toString()).text("/error/message"))
                .contains("the schema is not valid: $.type");
        assertThat(owner.delegate(2, "true", "--schema", "missing.json").text("/error/message"))
                .contains("cannot read the schema", "missing.json");
        assertThat(owner.expect(0, "tasks").json()).isEmpty();
    }
}
