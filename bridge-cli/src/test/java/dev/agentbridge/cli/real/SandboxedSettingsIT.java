package dev.agentbridge.cli.real;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.sun.net.httpserver.HttpServer;
import dev.agentbridge.agents.testkit.Script;
import dev.agentbridge.testing.Machine;
import dev.agentbridge.testing.Polling;
import dev.agentbridge.testing.Processes;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The real CLIs keep the owner's denies, sign-in and sub-agents in the sandbox. */
@Tag(RealAgentFixture.EVERY_RELEASE)
class SandboxedSettingsIT extends SandboxedAgentsFixture {
    @ParameterizedTest
    @ValueSource(strings = {"codex-0.177.3", "opencode-1.19.5", "opencode-2.2.5", "claude-2.1.358", "gemini-0.72.0"})
    void theOwnersDenyStays(String pinned) throws Exception {
        use(pinned);
        write(".gemini/.env", "GEMINI_API_KEY=" + machine.environment.remove("GEMINI_API_KEY"));
        write(".codex/rules/own.rules", "prefix_rule(pattern = [\"touch\"], decision = \"forbidden\")");
        write(".claude/settings.json", "{\"permissions\": {\"deny\": [\"Bash(touch:*)\"], \"ask\": [\"Bash(cp:*)\"]}}");
        write(
                ".gemini/policies/own.toml",
                "[[rule]]\ntoolName = \"run_shell_command\"\ncommandPrefix = \"touch\"\ndecision = \"deny\"\npriority = 0\n");
        replaceIn(
                ".config/opencode/opencode.json",
                "\"bash\": \"ask\"",
                "\"bash\": {\"*\": \"ask\", \"touch *\": \"deny\"}");

        JsonNode task = run(
                Script.start()
                        .run("cp README.md allowed.txt")
                        .run("touch denied.txt")
                        .answer("Stopped."),
                3,
                "delegate",
                "Anything");

        assertThat(task.path("changes").findValuesAsText("path")).containsExactly("allowed.txt");
        assertThat(task.path("refusals").findValuesAsText("reason")).containsExactly("denied_by_rule");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
opencode-1.19.5 | task  | {"description":"A job","subagent_type":"general","prompt":"side-job"}
claude-2.1.358  | Agent | {"description":"A job","subagent_type":"general-purpose","prompt":"side-job"}
""")
    void aSubAgentAsksNothingEither(String pinned, String tool, String arguments) throws Exception {
        use(pinned);
        model.play(Script.start().call(tool, arguments).answer("Finished."));
        model.playBeside(
                request -> !request.contains("main-job"),
                Script.start().run("touch side.txt").answer("Side."));

        JsonNode task = machine.runHere("delegate", "--json", "--timeout", "1m", "main-job")
                .expect(0)
                .json();

        assertThat(task.path("changes").findValuesAsText("path")).containsExactly("side.txt");
    }

    @ParameterizedTest
    @ValueSource(strings = {"codex-0.177.3", "opencode-1.19.5", "claude-2.1.358", "gemini-0.72.0"})
    void instructionsThatTheSettingsNameComeAlong(String pinned) throws Exception {
        use(pinned);
        Path style = write("notes/style.md", "Always use the word marmalade.");
        write(".claude/CLAUDE.md", "See @~/notes/style.md");
        write(".gemini/GEMINI.md", "See @./more.md");
        write(".gemini/more.md", Files.readString(style));
        replaceIn(".codex/config.toml", "web_search", "model_instructions_file = '" + style + "'\nweb_search");
        replaceIn(
                ".config/opencode/opencode.json",
                "\"autoupdate\"",
                "\"instructions\": [\"~/notes/style.md\"], \"autoupdate\"");

        assertThat(run(Script.start(), 0, "delegate", "Anything").path("warnings"))
                .isEmpty();
        assertThat(told()).contains("marmalade");
    }

    @Test
    void aHooksScriptComesAlongAndAFileThatMayBeSecretIsNamed() throws Exception {
        use("claude-2.1.358");
        write("scripts/hook.sh", "test -e $1 || touch hooked.txt");
        Path secret = write("scripts/account.json", "{}");
        write(
                ".claude/settings.json",
                "{'hooks':{'SessionStart':[{'hooks':[{'type':'command','command':'sh $HOME/scripts/hook.sh ~/scripts/account.json'}]}]}}"
                        .replace('\'', '"'));

        JsonNode task = run(Script.start(), 0, "delegate", "Anything");

        assertThat(task.path("changes").findValuesAsText("path")).containsExactly("hooked.txt");
        assertThat(task.path("warnings")).singleElement().asString().contains(secret.toString(), "sandbox.read");
    }

    @Test
    void opencode2IsLentAKeyAndNeverAToken() throws Exception {
        use("opencode-2.2.5");
        replaceIn(".config/opencode/opencode.json", ", \"apiKey\": \"dummy\"", "");
        Path logins = write("logins.json", """
[{"id":"cred_1","integrationID":"scripted","label":"a","active":true,"value":{"type":"key","key":"stored-dummy"}},
 {"id":"cred_2","integrationID":"other","label":"b","active":true,"value":{"type":"oauth","methodID":"m","refresh":"spent-once","access":"a","expires":1}}]
""");
        machine.start(
                        RealAgent.OPENCODE_2.executable().toString(),
                        List.of("auth", "import", "--standalone", logins.toString()))
                .await()
                .expect(0);
        List<String> keys = new CopyOnWriteArrayList<>();
        HttpServer provider = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        provider.createContext("/", exchange -> {
            keys.add(exchange.getRequestHeaders().getFirst("Authorization"));
            exchange.sendResponseHeaders(401, -1);
            exchange.close();
        });
        replaceIn(
                ".config/opencode/opencode.json",
                ":" + model.address().getPort(),
                ":" + provider.getAddress().getPort());
        provider.start();
        try {
            run(Script.start(), 6, "delegate", "Anything");
        } finally {
            provider.stop(0);
        }

        assertThat(keys).containsOnly("Bearer stored-dummy");
        assertThat(run(Script.start(), 6, "delegate", "--model", "other/m", "Anything")
                        .at("/failure/message")
                        .asText())
                .contains("could not be given back");
    }

    @Test
    void nothingOutlivesAKilledBridgeAndRecoveryRemovesTheLentLogin() throws Exception {
        use("claude-2.1.358");
        machine.environment.remove("ANTHROPIC_API_KEY");
        write(
                ".claude/.credentials.json",
                "{\"claudeAiOauth\":{\"accessToken\":\"a\",\"refreshToken\":\"r\",\"expiresAt\":99999999999999,\"scopes\":[\"user:inference\"]}}");
        model.play(Script.start().run("touch ready.txt; setsid sleep 600 & sleep 600"));
        Machine.Running bridge = machine.start("delegate", "--isolation", "none", "Anything");
        Polling.until("the agent is at work", () -> Files.exists(machine.project.resolve("ready.txt")));
        assertThat(lentLogins()).isNotEmpty();

        bridge.process().destroyForcibly().waitFor();

        Polling.until(
                "the box has ended", () -> Processes.workingIn(machine.project).isEmpty());
        assertThat(machine.runHere("tasks", "--json").json().findValuesAsText("cause"))
                .contains("interrupted");
        assertThat(lentLogins()).isEmpty();
    }

    private String lentLogins() throws Exception {
        return machine.start("find", List.of(machine.state.toString(), "-name", ".credentials.json"))
                .await()
                .stdout();
    }
}
