package dev.agentbridge.cli.real;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.agentbridge.agents.testkit.Script;
import java.io.IOException;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What the tests of codex's sessions and settings share. */
abstract class CodexFixture extends RealAgentFixture {

    /** Runs a test on both versions, one-shot and live. */
    @Retention(RetentionPolicy.RUNTIME)
    @ParameterizedTest
    @CsvSource({"CODEX_163,false", "CODEX_177,false", "CODEX_163,true", "CODEX_177,true"})
    @interface InEveryMode {}

    /** Delegates a task. In a live one, nobody answers the requests. */
    JsonNode delegate(boolean live, Script script, int exitCode) throws Exception {
        model.play(script);
        return delegate(live, exitCode);
    }

    JsonNode delegate(boolean live, int exitCode) throws Exception {
        return machine.runHere(Stream.concat(
                                Stream.of("delegate", "--json", "Do the work"),
                                live ? Stream.of("--wait-for-approval", "1s") : Stream.empty())
                        .toArray(String[]::new))
                .expect(exitCode)
                .json();
    }

    Path settings() {
        return machine.home.resolve(".codex/config.toml");
    }

    void addSettings(String keys, String tables) throws IOException {
        Files.writeString(settings(), keys + "\n" + Files.readString(settings()) + "\n" + tables + "\n");
    }

    /** Puts a server in the scripted model's place, for a test that needs the headers. The caller stops it. */
    HttpServer replaceModel(int status, String body, Consumer<HttpExchange> headers) throws IOException {
        HttpServer provider = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        provider.createContext("/v1/responses", exchange -> {
            exchange.getRequestBody().readAllBytes();
            headers.accept(exchange);
            byte[] reply = body.getBytes(UTF_8);
            exchange.sendResponseHeaders(status, reply.length);
            exchange.getResponseBody().write(reply);
            exchange.close();
        });
        Files.writeString(
                settings(),
                Files.readString(settings())
                        .replace(
                                ":" + model.address().getPort(),
                                ":" + provider.getAddress().getPort()));
        provider.start();
        return provider;
    }

    /** The server is required, or else the first turn could begin without its tools. */
    void addMcpServer() throws IOException {
        addSettings("", """
                [mcp_servers.my-notes]
                command = '%s'
                args = ['%s', '%s']
                required = true
                """.formatted(mcpServer().toArray()));
    }

    static List<String> warnings(JsonNode task) {
        return task.path("warnings").valueStream().map(JsonNode::asText).toList();
    }

    static List<String> reasons(JsonNode task) {
        return task.path("refusals").findValuesAsText("reason");
    }
}
