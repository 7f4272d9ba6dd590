package dev.agentbridge.cli.real;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentbridge.agents.testkit.Script;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What reaches Claude Code of the repository's instructions and the owner's environment. */
class ClaudeSetupIT extends ClaudeFixture {

    @ParameterizedTest
    @CsvSource({"false, false", "true, false", "false, true"})
    void instructionsArriveOnceAndHooksRunOnlyWhenTrusted(boolean live, boolean trusted) throws Exception {
        use(RealAgent.CLAUDE, Map.of("trust_repository", trusted));
        write("CLAUDE.md", "mark-root, and see @docs/style.md but not `@docs/quoted.md`");
        write("docs/style.md", "mark-import @../CLAUDE.md");
        write("docs/quoted.md", "mark-quoted");
        write(".claude/CLAUDE.md", "mark-folder");
        write(".claude/rules/java/tests.md", "mark-rule");
        write("AGENTS.md", "mark-agents");
        write(".claude/settings.json", json(Map.of("hooks", hook("SessionStart", guardedCommand()))));

        run(Script.start().answer("Finished."), 0, delegate(live));

        assertThat(marksSent())
                .containsExactlyInAnyOrder("mark-root", "mark-import", "mark-folder", "mark-rule", "mark-agents");
        assertThat(Files.exists(proof())).isEqualTo(trusted);
    }

    @ParameterizedTest
    @CsvSource({"false, true", "true, true", "true, false"})
    void agentsMdArrivesOnceWhenClaudeMdImportsItOrIsMissing(boolean trusted, boolean imported) throws Exception {
        use(RealAgent.CLAUDE, Map.of("trust_repository", trusted));
        write("AGENTS.md", "mark-agents");
        if (imported) {
            write("CLAUDE.md", "@AGENTS.md");
        }

        run(Script.start().answer("Finished."), 0, DELEGATE);

        assertThat(marksSent()).containsExactly("mark-agents");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aPromptBringsInOnlyTheRepositorysOwnMarkdown(boolean live) throws Exception {
        Path secret = Files.writeString(outside.resolve("secret.md"), "mark-secret");
        write("CLAUDE.md", "@" + secret + " mark-root @../outside/secret.md\n@\"" + secret + "\" @link.md @.env");
        write(".env", "mark-secret");
        Files.createSymbolicLink(machine.project.resolve("link.md"), secret);
        Files.createSymbolicLink(
                Files.createDirectories(machine.project.resolve(".claude")).resolve("rules"), outside);

        String[] delegate = Stream.concat(Stream.of(delegate(live)), Stream.of("--context", "@" + secret))
                .map(word -> word.equals("Do it") ? "See @" + secret : word)
                .toArray(String[]::new);

        run(Script.start().answer("Finished."), 0, delegate);

        assertThat(marksSent()).containsExactly("mark-root");
    }

    @ParameterizedTest
    @CsvSource({
        "BEDROCK, 1, false, AWS_SECRET_ACCESS_KEY",
        "BEDROCK, 1, true, AWS_SECRET_ACCESS_KEY",
        "VERTEX, true, false, GOOGLE_CLOUD_PROJECT",
        "FOUNDRY, 1, false, AZURE_CLIENT_SECRET",
        "BEDROCK, 0, false, "
    })
    void aCloudsVariablesPassOnlyWithItsSwitch(String cloud, String value, boolean inSettings, String passed)
            throws Exception {
        List<String> watched = List.of("AWS_SECRET_ACCESS_KEY", "GOOGLE_CLOUD_PROJECT", "AZURE_CLIENT_SECRET");
        watched.forEach(name -> machine.environment.put(name, "dummy"));
        // Each cloud is the scripted model, and none has a reason to look for credentials elsewhere.
        for (String name : List.of("BEDROCK", "VERTEX", "FOUNDRY")) {
            machine.environment.put(
                    "ANTHROPIC_" + name + "_BASE_URL", model.address().toString());
            machine.environment.put("CLAUDE_CODE_SKIP_" + name + "_AUTH", "1");
        }
        machine.environment.putAll(Map.of(
                "AWS_ACCESS_KEY_ID", "dummy",
                "AWS_REGION", "us-east-1",
                "AWS_ENDPOINT_URL", model.address().toString(),
                "AWS_EC2_METADATA_DISABLED", "true",
                "ANTHROPIC_VERTEX_PROJECT_ID", "dummy"));
        Map<String, String> cloudSwitch = Map.of("CLAUDE_CODE_USE_" + cloud, value);
        machine.environment.putAll(inSettings ? Map.of() : cloudSwitch);
        // The hook ends the run before the model is asked, since the script does not speak Bedrock's format.
        ownerSettings(Map.of(
                "env",
                inSettings ? cloudSwitch : Map.of(),
                "hooks",
                hook("UserPromptSubmit", "env | cut -d= -f1 > " + proof() + "; exit 2")));

        run(Script.start(), 1, DELEGATE);

        assertThat(Files.readAllLines(proof()))
                .filteredOn(watched::contains)
                .containsExactlyElementsOf(Stream.ofNullable(passed).toList());
        assertThat(proxied).isEmpty();
    }

    private void write(String file, String text) throws IOException {
        Path path = machine.project.resolve(file);
        Files.createDirectories(path.getParent());
        Files.writeString(path, text);
    }

    private List<String> marksSent() {
        return Pattern.compile("mark-(?:root|import|quoted|folder|rule|agents|secret)")
                .matcher(model.requests().get(0))
                .results()
                .map(mark -> mark.group())
                .toList();
    }
}
