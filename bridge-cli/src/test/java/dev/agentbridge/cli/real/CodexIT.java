package dev.agentbridge.cli.real;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.sun.net.httpserver.HttpServer;
import dev.agentbridge.agents.testkit.Script;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

class CodexIT extends RealAgentFixture {

    @ParameterizedTest
    @EnumSource(names = {"CODEX_163", "CODEX_177"})
    void twentyOfTwentyHiddenRefusalsAreFound(RealAgent codex) throws Exception {
        use(codex);
        List<String> commands = IntStream.range(0, 20)
                .mapToObj(i -> "echo hi > " + outside.resolve(i + ".txt"))
                .toList();
        Script script = Script.start();
        for (String command : commands) {
            script = script.run(command);
        }

        JsonNode task = run(script.answer("Stopped."), 0, "delegate", "Write them all");

        assertThat(refused(task)).containsExactlyElementsOf(commands);
        assertThat(task.path("refusals").findValuesAsText("suspected")).containsOnly("true");
        assertThat(options(task)).containsExactly("dir:" + outside, "dir:", "network");
    }

    @ParameterizedTest
    @EnumSource(names = {"CODEX_163", "CODEX_177"})
    void aRejectedPatchAndEscalationAreCertainAndNamed(RealAgent codex) throws Exception {
        use(codex);

        JsonNode task = run(
                Script.start()
                        .write(proof().toString(), "hi\n")
                        .runOutsideSandbox("make install")
                        .answer("Stopped."),
                3,
                "delegate",
                "Write outside");

        assertThat(task.path("status").asText()).isEqualTo("completed");
        assertThat(refused(task)).containsExactly(proof().toString(), "make install");
        assertThat(task.path("refusals").findValuesAsText("suspected")).containsOnly("false");
    }

    @ParameterizedTest
    @CsvSource({"CODEX_163,false", "CODEX_177,false", "CODEX_163,true", "CODEX_177,true"})
    void aResumedThreadKeepsNoOldGrant(RealAgent codex, boolean live) throws Exception {
        use(codex);
        Path other = Files.createDirectory(machine.root.resolve("other"));
        String ping = "curl -sS -m 5 " + model.address();
        Script both = Script.start()
                .run(guardedCommand())
                .run(ping)
                .run("touch " + other.resolve("x"))
                .answer("Stopped.");
        List<String> delegate = new ArrayList<>(List.of("delegate", "Try everything"));
        delegate.addAll(live ? List.of("--wait-for-approval", "1s") : List.of());

        JsonNode first = run(both, 0, delegate.toArray(String[]::new));
        JsonNode second = run(
                both,
                0,
                "approve",
                id(first),
                "--continue",
                "--yes",
                "--grant",
                "dir:" + outside,
                "--grant",
                "network");
        assertThat(refused(second)).containsExactly("touch " + other.resolve("x"));
        assertThat(options(second)).contains("dir:" + outside, "network", "dir:" + other);

        Files.delete(proof());
        JsonNode third = run(both, 0, "approve", id(second), "--continue", "--yes", "--grant", "dir:" + other);
        assertThat(refused(third)).containsExactly(guardedCommand(), ping);
        assertThat(third.at("/usage/input_tokens").asInt()).isEqualTo(400);
        assertThat(proof()).doesNotExist();
        assertThat(other.resolve("x")).exists();
    }

    @ParameterizedTest
    @EnumSource(names = {"CODEX_163", "CODEX_177"})
    void aMavenBuildIsCuredByGrantsOrByTheProfile(RealAgent codex) throws Exception {
        use(codex);
        Path m2 = Files.createDirectory(machine.home.resolve(".m2"));
        HttpServer repository = serveParentPoms();
        try {
            Files.writeString(
                    m2.resolve("settings.xml"),
                    "<settings><mirrors><mirror><id>local</id><mirrorOf>*</mirrorOf><url>http://127.0.0.1:"
                            + repository.getAddress().getPort() + "/</url></mirror></mirrors></settings>");
            Script build = Script.start()
                    .run("JAVA_TOOL_OPTIONS=-Duser.home=" + machine.home + " " + onPath("mvn")
                            + " -B -q -U validate && touch built.txt")
                    .answer("Finished.");
            machine.commit(
                    "pom.xml",
                    pom(
                            "<parent><groupId>example</groupId><artifactId>parent</artifactId><version>1</version></parent><artifactId>app</artifactId>"));

            JsonNode task = run(build, 3, "delegate", "--fail-on-suspected", "Build it");
            assertThat(options(task)).contains("dir:" + m2);
            task = run(build, 3, "approve", id(task), "--yes", "--fail-on-suspected", "--grant", "dir:" + m2);
            task = run(build, 0, approval(task));
            assertThat(task.path("grants")).extracting(JsonNode::asText).containsExactly("dir:" + m2, "network");
            assertThat(task.path("changes").findValuesAsText("path")).containsExactly("built.txt");

            machine.commit(
                    "pom.xml",
                    pom(
                            "<parent><groupId>example</groupId><artifactId>parent</artifactId><version>2</version></parent><artifactId>app</artifactId>"));
            use(codex, Map.of("writable_dirs", List.of("~/.m2"), "network", true));
            assertThat(run(build, 0, "delegate", "--fail-on-suspected", "Build it")
                            .path("changes")
                            .findValuesAsText("path"))
                    .containsExactly("built.txt");
        } finally {
            repository.stop(0);
        }
    }

    private static HttpServer serveParentPoms() throws IOException {
        HttpServer server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        server.createContext("/", exchange -> {
            Matcher asked = Pattern.compile(".*/parent-(\\d)\\.pom")
                    .matcher(exchange.getRequestURI().getPath());
            byte[] body = (asked.matches()
                            ? pom("<groupId>example</groupId><artifactId>parent</artifactId><version>" + asked.group(1)
                                    + "</version><packaging>pom</packaging>")
                            : "none")
                    .getBytes(UTF_8);
            exchange.sendResponseHeaders(asked.matches() ? 200 : 404, body.length);
            exchange.getResponseBody().write(body);
            exchange.close();
        });
        server.start();
        return server;
    }

    private static String pom(String content) {
        return "<project><modelVersion>4.0.0</modelVersion>" + content + "</project>";
    }
}
