package dev.agentbridge.cli.review;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.agentbridge.AgentBridge;
import dev.agentbridge.model.BridgeException;
import dev.agentbridge.model.SafeText;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The page's files, which hold no data, and its JSON API, which needs the token. Thread-safe. */
final class ReviewServer implements AutoCloseable {
    private static final ObjectMapper JSON = new ObjectMapper();
    private static final Pattern TASK_PATH = Pattern.compile("/api/tasks/([\\w-]+)/([a-z]+)");
    private static final Pattern PLAN_PATH = Pattern.compile("/api/plans/([\\w-]+)/(run|forget)");

    /** With trusted types required and none allowed, the browser refuses to turn any string into markup. */
    private static final Map<String, String> HEADERS = Map.of(
            "Content-Security-Policy",
            "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; base-uri 'none'; "
                    + "form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'",
            "Cross-Origin-Opener-Policy",
            "same-origin",
            "Cross-Origin-Resource-Policy",
            "same-origin",
            "X-Content-Type-Options",
            "nosniff",
            "Cache-Control",
            "no-store");

    private final ExecutorService threads =
            Executors.newCachedThreadPool(job -> new Thread(job, "agent-bridge-review"));
    private final AgentBridge bridge;
    private final Decisions decisions;
    private final Board board;
    private final PlanCards plans;
    private final PageFiles files = new PageFiles();
    private final HttpServer server;
    private final Guard guard;

    private ReviewServer(AgentBridge bridge, HttpServer server) {
        this.bridge = bridge;
        this.decisions = new Decisions(bridge, new ChangeDecisions(bridge));
        this.board = new Board(bridge.tasks(), new LiveEvents(bridge.tasks(), threads), decisions.changes());
        this.plans = new PlanCards(bridge.plans(), threads);
        this.server = server;
        this.guard = new Guard(server.getAddress().getPort());
    }

    /** Listens on a free loopback port. */
    static ReviewServer start(AgentBridge bridge) throws IOException {
        InetAddress loopback = InetAddress.getByAddress(new byte[] {127, 0, 0, 1});
        ReviewServer review = new ReviewServer(bridge, HttpServer.create(new InetSocketAddress(loopback, 0), 0));
        review.server.createContext("/", review::serve);
        review.server.setExecutor(review.threads);
        review.server.start();
        return review;
    }

    /** The page's address, with the token. */
    URI address() {
        return guard.address();
    }

    @Override
    public void close() {
        server.stop(0);
        threads.shutdownNow();
    }

    private void serve(HttpExchange exchange) throws IOException {
        try (exchange) {
            Reply reply = answer(exchange);
            byte[] body = reply.body().getBytes(UTF_8);
            HEADERS.forEach(exchange.getResponseHeaders()::set);
            exchange.getResponseHeaders().set("Content-Type", reply.type() + "; charset=utf-8");
            exchange.sendResponseHeaders(reply.status(), body.length);
            exchange.getResponseBody().write(body);
        }
    }

    private Reply answer(HttpExchange exchange) throws IOException {
        try {
            return route(exchange);
        } catch (Rejection e) {
            return Reply.error(exchange, e.status, requireNonNull(e.getMessage()));
        } catch (BridgeException e) {
            return Reply.error(exchange, e.code() == BridgeException.Code.UNKNOWN_TASK ? 404 : 409, e.getMessage());
        } catch (InterruptedException e) {
            return Reply.error(exchange, 503, "The review server is stopping.");
        } catch (RuntimeException e) {
            System.getLogger("dev.agentbridge").log(System.Logger.Level.DEBUG, "a request failed", e);
            // Without an answer, the page would take the server for dead.
            return Reply.error(exchange, 500, "Something unexpected went wrong: " + e);
        }
    }

    private Reply route(HttpExchange exchange) throws IOException, InterruptedException {
        if (guard.isForLocalhost(exchange)) {
            exchange.getResponseHeaders().set("Location", guard.origin() + "/");
            return new Reply(302, "text/plain", "The page is at " + guard.origin());
        }
        guard.requireOwnSite(exchange);
        String method = exchange.getRequestMethod();
        String path = exchange.getRequestURI().getRawPath();
        Optional<PageFiles.File> file = files.at(path);
        if (method.equals("GET") && file.isPresent()) {
            return new Reply(200, file.get().type(), file.get().text());
        }
        guard.requireToken(exchange);
        Matcher task = TASK_PATH.matcher(path);
        if (method.equals("GET") && path.equals("/api/tasks")) {
            return Reply.json(board.cards(parameter(exchange, "linked")));
        }
        if (method.equals("GET") && path.equals("/api/plans")) {
            return Reply.json(plans.cards());
        }
        if (method.equals("GET") && path.equals("/api/directory")) {
            return Reply.json(Cards.directory(
                    TypedDirectory.real(parameter(exchange, "path").orElse(""))));
        }
        if (method.equals("GET") && task.matches()) {
            return Reply.json(part(task.group(2), task.group(1)));
        }
        if (method.equals("POST") && task.matches()) {
            return Reply.message(
                    decisions.make(task.group(2), task.group(1), new Choices(parse(Guard.boundedBody(exchange)))));
        }
        Matcher plan = PLAN_PATH.matcher(path);
        if (method.equals("POST") && plan.matches()) {
            return Reply.message(plan.group(2).equals("run") ? plans.run(plan.group(1)) : plans.forget(plan.group(1)));
        }
        throw nothingThere();
    }

    private JsonNode part(String name, String id) {
        return switch (name) {
            case "diff" -> Diffs.of(bridge.tasks().get(id), bridge.changes());
            case "edits" -> JSON.valueToTree(decisions.changes().laterEdits(id));
            case "texts" -> Cards.texts(bridge.tasks().get(id));
            default -> throw nothingThere();
        };
    }

    /** No route has more than one parameter. */
    private static Optional<String> parameter(HttpExchange exchange, String name) {
        return Optional.ofNullable(exchange.getRequestURI().getQuery())
                .filter(query -> query.startsWith(name + "="))
                .map(query -> query.substring(name.length() + 1));
    }

    private static Rejection nothingThere() {
        return new Rejection(404, "There is nothing at that address.");
    }

    private static JsonNode parse(byte[] body) {
        try {
            return JSON.readTree(body);
        } catch (IOException e) {
            throw new Rejection(400, "The request is not JSON.");
        }
    }

    private record Reply(int status, String type, String body) {
        static Reply json(JsonNode json) {
            return new Reply(200, "application/json", json.toString());
        }

        static Reply message(String text) {
            return json(JSON.createObjectNode().put("message", text));
        }

        /** Outside the API, a person reads it in the browser's window. */
        static Reply error(HttpExchange exchange, int status, String message) {
            String safe = SafeText.ForPage.lines(message);
            return exchange.getRequestURI().getRawPath().startsWith("/api/")
                    ? new Reply(
                            status,
                            "application/json",
                            JSON.createObjectNode().put("message", safe).toString())
                    : new Reply(status, "text/plain", safe);
        }
    }
}
