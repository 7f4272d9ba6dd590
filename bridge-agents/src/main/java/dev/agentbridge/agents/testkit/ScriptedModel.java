package dev.agentbridge.agents.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.agentbridge.agents.internal.Json;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Predicate;

/**
 * A model server on loopback that follows a script, so that the real codex, opencode, Claude Code, Gemini CLI, Copilot CLI
 * and Qwen Code run with no account or network. It answers each request with the next step, as a call to whichever tool that agent has for it, and counts
 * 100 input and 20 output tokens each time. Thread-safe.
 */
public final class ScriptedModel implements AutoCloseable {
    private final HttpServer server;
    private final ExecutorService threads = Executors.newCachedThreadPool();
    private Deque<Script.Step> steps = new ArrayDeque<>();
    private final Map<Predicate<String>, Deque<Script.Step>> sideScripts = new LinkedHashMap<>();
    private final List<String> requests = new ArrayList<>();
    private final List<String> paths = new ArrayList<>();
    private final AtomicInteger replies = new AtomicInteger();

    private ScriptedModel(HttpServer server) {
        this.server = server;
    }

    /** Starts a server on a free loopback port. Until it is given a script, it answers "Done." */
    public static ScriptedModel start() throws IOException {
        ScriptedModel model =
                new ScriptedModel(HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0));
        model.server.createContext("/", model::serve);
        model.server.setExecutor(model.threads);
        model.server.start();
        return model;
    }

    /** The server's address. It answers any GET with "pong", which shows whether a command has the network. */
    public URI address() {
        return URI.create("http://127.0.0.1:" + server.getAddress().getPort());
    }

    /** Replaces the script, and forgets the requests so far. A failure in it answers every later request too. */
    public synchronized void play(Script script) {
        // A request that still pauses in the old script keeps that one.
        steps = new ArrayDeque<>(script.steps);
        sideScripts.clear();
        requests.clear();
        paths.clear();
    }

    /**
     * Adds a script for a second conversation, such as a sub-agent's, until the next {@link #play}. It answers each request
     * whose body passes the test, which runs on the server's threads.
     */
    public synchronized void playBeside(Predicate<String> requestBody, Script script) {
        sideScripts.put(requestBody, new ArrayDeque<>(script.steps));
    }

    /** The body of each request since the script began, in order. */
    public synchronized List<String> requests() {
        return List.copyOf(requests);
    }

    /** The path of each of those requests, which is where the Gemini API names the model. */
    public synchronized List<String> paths() {
        return List.copyOf(paths);
    }

    /**
     * Writes settings into a fresh home that point those agents at this server, with dummy keys and
     * with updates and telemetry off. Returns the environment to run them in, which lacks only {@code PATH}.
     */
    public Map<String, String> prepareHome(Path home) throws IOException {
        return OfflineHome.prepare(home, address());
    }

    /** Stops the server. */
    @Override
    public void close() {
        server.stop(0);
        threads.shutdownNow();
    }

    private void serve(HttpExchange exchange) throws IOException {
        try (exchange) {
            ModelReply reply = new ModelReply(200, "text/plain", "pong\n");
            if (exchange.getRequestMethod().equals("POST")) {
                String body = new String(exchange.getRequestBody().readAllBytes(), UTF_8);
                String path = exchange.getRequestURI().getPath();
                JsonNode request = Json.read(body);
                // A request without tools asks for a title, and is no part of the script.
                Deque<Script.Step> script = request.path("tools").isEmpty()
                        ? new ArrayDeque<>(List.of(answer("Title")))
                        : scriptFor(path, body);
                Script.Step step = next(script);
                while (step.kind() == Script.Kind.PAUSE) {
                    Thread.sleep(Long.parseLong(step.subject()));
                    step = next(script);
                }
                reply = ModelReply.to(path, request, step, "call_" + replies.incrementAndGet());
            }
            byte[] bytes = reply.body().getBytes(UTF_8);
            exchange.getResponseHeaders().set("Content-Type", reply.contentType());
            exchange.getResponseHeaders().set("x-should-retry", "false");
            if (reply.status() == 429) {
                exchange.getResponseHeaders().set("Retry-After", "3600");
            }
            boolean head = exchange.getRequestMethod().equals("HEAD");
            exchange.sendResponseHeaders(reply.status(), head ? -1 : bytes.length);
            exchange.getResponseBody().write(bytes, 0, head ? 0 : bytes.length);
        } catch (InterruptedException closing) {
            Thread.currentThread().interrupt();
        }
    }

    private synchronized Deque<Script.Step> scriptFor(String path, String body) {
        paths.add(path);
        requests.add(body);
        return sideScripts.entrySet().stream()
                .filter(side -> side.getKey().test(body))
                .map(Map.Entry::getValue)
                .findFirst()
                .orElse(steps);
    }

    private synchronized Script.Step next(Deque<Script.Step> script) {
        if (script.isEmpty()) {
            return answer("Done.");
        }
        Script.Kind kind = script.getFirst().kind();
        return kind == Script.Kind.FAIL || kind == Script.Kind.RESPOND ? script.getFirst() : script.removeFirst();
    }

    private static Script.Step answer(String text) {
        return new Script.Step(Script.Kind.ANSWER, text, "");
    }
}
