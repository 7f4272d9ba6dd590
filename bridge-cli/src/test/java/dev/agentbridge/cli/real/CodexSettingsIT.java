package dev.agentbridge.cli.real;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.sun.net.httpserver.HttpServer;
import dev.agentbridge.agents.testkit.Script;
import dev.agentbridge.testing.Machine;
import dev.agentbridge.testing.Polling;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** What the owner has set up in codex: a permission profile, a key, and MCP servers. */
class CodexSettingsIT extends CodexFixture {
    private static final Script BOTH_TOOLS = Script.start()
            .call("mcp__my_notes/stamp", "{\"text\": \"hello\"}")
            .call("mcp__my_notes/other", "{}")
            .answer("Finished.");

    @InEveryMode
    void aPermissionProfileIsHonouredOrTheRunIsRefused(RealAgent codex, boolean live) throws Exception {
        use(codex);
        Path secrets = Files.createDirectory(machine.root.resolve("secrets"));
        Path diary = Files.writeString(secrets.resolve("diary"), "dear-diary");
        Script script = Script.start()
                .run("cat " + diary + "; touch made.txt")
                .run(guardedCommand())
                .answer("Finished.");
        JsonNode earlier = delegate(live, Script.start().run(guardedCommand()).answer("Stopped."), 0);
        addSettings(
                "default_permissions = 'careful' # mine\nsandbox_mode = 'danger-full-access'", """
                [permissions.careful]
                extends = ":workspace"
                filesystem = { '%s' = "deny" }
                """.formatted(secrets));

        JsonNode task = delegate(live, script, 0);
        assertThat(model.requests()).hasSize(3).noneMatch(request -> request.contains("dear-diary"));
        assertThat(task.path("changes").findValuesAsText("path")).containsExactly("made.txt");
        assertThat(refused(task)).containsExactly(guardedCommand());
        assertThat(options(task)).isEmpty();
        assertThat(warnings(task)).singleElement().asString().contains("permission profile \"careful\"");

        Machine.Result granted = machine.runHere("approve", id(earlier), "--yes", "--grant", "dir:" + outside);
        assertThat(granted.stdout() + granted.stderr()).contains("careful");
        assertThat(model.requests()).as("after a grant from before the profile").hasSize(3);

        use(codex, Map.of("network", true));
        assertThat(delegate(live, script, 1).at("/failure/message").asText()).contains("careful");
        assertThat(model.requests()).isEmpty();

        use(codex, Map.of("network", true, "args", List.of("-c", "default_permissions=\":workspace\"")));
        delegate(live, script, 0);
        assertThat(model.requests()).anyMatch(request -> request.contains("dear-diary"));
    }

    @InEveryMode
    void aResumedThreadComesUnderANewPermissionProfile(RealAgent codex, boolean live) throws Exception {
        use(codex);
        addMcpServer();
        Path diary = Files.writeString(outside.resolve("diary"), "dear-diary");
        JsonNode first =
                delegate(live, Script.start().call("mcp__my_notes/stamp", "{}").answer("Stopped."), 3);
        addSettings(
                "default_permissions = 'careful'",
                "[permissions.careful]\nextends = ':workspace'\nfilesystem = { '" + diary + "' = 'deny' }");

        run(Script.start().run("cat " + diary).answer("Finished."), 0, approval(first, "--continue"));

        assertThat(model.requests()).hasSize(2).noneMatch(request -> request.contains("dear-diary"));
    }

    @ParameterizedTest
    @EnumSource(names = {"CODEX_163", "CODEX_177"})
    void aLiveRunSignsInWithTheKeyAndStoresItNowhere(RealAgent codex) throws Exception {
        use(codex);
        List<String> credentials = new CopyOnWriteArrayList<>();
        String reply = """
                data: {"type":"response.output_item.done","item":{"type":"message","role":"assistant","content":[{"type":"output_text","text":"Signed in."}]}}

                data: {"type":"response.completed","response":{"id":"r"}}

                """;
        HttpServer provider = replaceModel(
                200,
                reply,
                exchange -> credentials.add(exchange.getRequestHeaders().getFirst("Authorization")));
        try {
            Files.writeString(
                    settings(),
                    Files.readString(settings())
                            .replace("env_key = \"OPENAI_SCRIPTED_KEY\"", "requires_openai_auth = true"));
            String login = "{\"OPENAI_API_KEY\": \"dummy-of-the-owner\"}";
            Path stored = Files.writeString(machine.home.resolve(".codex/auth.json"), login);
            machine.environment.put("CODEX_API_KEY", "dummy-of-this-run");

            assertThat(delegate(true, 0).path("response").asText()).isEqualTo("Signed in.");

            assertThat(credentials).containsExactly("Bearer dummy-of-this-run");
            assertThat(stored).hasContent(login);
            try (Stream<Path> files = Files.walk(machine.root)) {
                assertThat(files.filter(Files::isRegularFile))
                        .allSatisfy(file -> assertThat(
                                        Files.readString(file, ISO_8859_1).contains("dummy-of-this-run"))
                                .as("the key is in %s", file)
                                .isFalse());
            }
        } finally {
            provider.stop(0);
        }
    }

    @InEveryMode
    void aToolGrantOpensOneToolForOneRunAndNeverADisabledOne(RealAgent codex, boolean live) throws Exception {
        use(codex);
        addMcpServer();

        JsonNode first = delegate(live, BOTH_TOOLS, 3);
        assertThat(options(first)).containsExactly("tool:my-notes/stamp", "tool:my-notes/other");
        assertThat(proof()).doesNotExist();

        JsonNode second =
                run(BOTH_TOOLS, 3, "approve", id(first), "--continue", "--yes", "--grant", "tool:my-notes/stamp");
        assertThat(refused(second)).containsExactly("my-notes/other");
        assertThat(proof()).hasContent("stamp");

        addSettings("", "disabled_tools = ['other']");
        JsonNode third =
                run(BOTH_TOOLS, 3, "approve", id(second), "--continue", "--yes", "--grant", "tool:my-notes/other");
        assertThat(refused(third)).containsExactly("my-notes/stamp");
        assertThat(proof()).hasContent("stamp");
    }

    @ParameterizedTest
    @EnumSource(names = {"CODEX_163", "CODEX_177"})
    void aLiveMcpCallIsHeldUntilItIsAllowedOrDeclined(RealAgent codex) throws Exception {
        use(codex);
        addMcpServer();
        model.play(BOTH_TOOLS);
        Machine.Running delegate = machine.start("delegate", "--wait-for-approval", "10m", "--json", "Stamp it");

        JsonNode first = waitingOn("my-notes/stamp");
        assertThat(first.at("/approval/request").toString()).contains("hello");
        assertThat(proof()).doesNotExist();
        machine.runHere("approve", id(first), "--request", requestId(first), "--grant", "once", "--yes")
                .expect(0);
        JsonNode second = waitingOn("my-notes/other");
        machine.runHere("dismiss", id(second), "--request", requestId(second), "--yes")
                .expect(0);

        assertThat(reasons(delegate.await().expect(0).json())).containsExactly("declined");
        assertThat(proof()).hasContent("stamp");
    }

    private JsonNode waitingOn(String tool) throws Exception {
        return Polling.eventually("a request for " + tool, () -> {
            Thread.sleep(200);
            return machine.runHere("tasks", "--json")
                    .json()
                    .valueStream()
                    .filter(task -> task.at("/approval/request/target").asText().equals(tool))
                    .findFirst();
        });
    }

    private static String requestId(JsonNode task) {
        return task.at("/approval/request_id").asText();
    }
}
