package dev.agentbridge.agents.opencode;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.agentbridge.agents.internal.CallNeeds;
import dev.agentbridge.agents.internal.Json;
import dev.agentbridge.agents.internal.Texts;
import dev.agentbridge.model.Failure;
import dev.agentbridge.model.Grant;
import dev.agentbridge.model.GrantOption;
import dev.agentbridge.model.Refusal;
import dev.agentbridge.spi.AgentChannel;
import dev.agentbridge.spi.AgentResult;
import dev.agentbridge.spi.LineParser;
import dev.agentbridge.spi.OutputParser;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.function.BiPredicate;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Brings the permission requests of opencode 1.x's sub-agents to the owner during a live run. opencode's ACP server
 * passes on only the main session's requests, so the others would wait for ever. Each request is noticed in opencode's
 * log, then read and answered through its HTTP server on loopback.
 */
final class SubAgentRequests extends LineParser {
    private static final Pattern ASKING = Pattern.compile(
            "level=INFO run=\\w+ message=asking id=(per_\\w{1,64}) permission=(\\S{1,128}) patterns=(.*)");

    private final OutputParser dialogue;
    private final AgentChannel channel;
    private final LocalServer server;
    private final Path root;
    private final BiPredicate<Refusal, List<Grant>> allowedUnasked;
    private @Nullable Failure failure;

    SubAgentRequests(
            OutputParser dialogue,
            AgentChannel channel,
            LocalServer server,
            Path root,
            BiPredicate<Refusal, List<Grant>> allowedUnasked) {
        this.root = root;
        this.allowedUnasked = allowedUnasked;
        this.dialogue = dialogue;
        this.channel = channel;
        this.server = server;
    }

    @Override
    protected void onStdout(Line line) {
        byte[] bytes = (line.text() + "\n").getBytes(UTF_8);
        dialogue.stdout(bytes, 0, bytes.length);
    }

    @Override
    protected void onStderr(Line line) {
        byte[] bytes = (line.text() + "\n").getBytes(UTF_8);
        dialogue.stderr(bytes, 0, bytes.length);
        Matcher asking = ASKING.matcher(line.text());
        if (!isOver() && asking.find()) {
            callServer(() -> holdIfFromSubAgent(asking.group(1), asking.group(2), asking.group(3)));
        }
    }

    @Override
    protected void onEnd() {
        dialogue.end();
    }

    @Override
    public boolean isOver() {
        return failure != null || dialogue.isOver();
    }

    @Override
    public AgentResult result() {
        return failure == null
                ? dialogue.result()
                : dialogue.result().toBuilder().failure(failure).build();
    }

    private void holdIfFromSubAgent(String id, String permission, String loggedPatterns) throws IOException {
        String main = dialogue.result().conversationId().orElse("");
        JsonNode pending = server.get("/permission");
        if (pending.isArray()) {
            pending.valueStream()
                    .filter(request -> request.path("id").asText().equals(id)
                            && !request.path("sessionID").asText().equals(main))
                    .findFirst()
                    .ifPresent(request ->
                            hold(id, permission, Json.texts(request.path("patterns")), request.path("metadata")));
        } else if (server.get("/session/status")
                .propertyStream()
                .anyMatch(busy -> !busy.getKey().equals(main))) {
            // Listing the requests fails while a web fetch is waiting for approval, so fall back to what the log said.
            hold(id, permission, Json.texts(Json.read(Json.read(loggedPatterns).asText())), Json.object());
        }
    }

    private void hold(String id, String permission, List<String> patterns, JsonNode metadata) {
        String action = RunParser.actionOf(permission);
        String named = Json.text(metadata, "command", "filepath", "url");
        String target = named.isEmpty() ? String.join(", ", patterns) : named;
        String diff = Json.text(metadata, "diff");
        Refusal call = Refusal.of(
                        action, Texts.bounded(action.equals(Refusal.TOOL) ? permission + " " + target : target))
                .withNeed(permission, patterns.stream().map(Texts::bounded).toList());
        // A read names its file only as a pattern, which starts at the top of the repository.
        List<Grant> needs = permission.equals("read")
                ? CallNeeds.paths(
                        Grant.READ,
                        patterns.stream()
                                .map(file -> CallNeeds.isRooted(file) ? file : root + "/" + file)
                                .toList())
                : needs(permission, named);
        Consumer<AgentChannel.Answer> reply = given -> {
            ObjectNode body = Json.object().put("reply", given.isAllowed() ? "once" : "reject");
            given.advice().ifPresent(advice -> body.put("message", advice));
            callServer(() -> server.post("/permission/" + id + "/reply", body));
        };
        if (allowedUnasked.test(call, needs)) {
            reply.accept(new AgentChannel.Answer(true, Optional.empty()));
            return;
        }
        channel.hold(
                call,
                needs,
                diff.isEmpty() ? target : diff,
                GrantOption.of(Grant.ONCE, "this one call of a sub-agent, with all of your user's rights")
                        .withSuggested(true),
                reply);
    }

    /** A patch of several files names them in one text, with commas between them. */
    private static List<Grant> needs(String permission, String named) {
        return named.isEmpty()
                ? List.of()
                : switch (permission) {
                    case RequiredPermission.BASH -> List.of(Grant.command(named));
                    case RequiredPermission.EDIT ->
                        named.contains(", ") ? List.of() : CallNeeds.paths(Grant.EDIT, List.of(named));
                    case "webfetch" -> CallNeeds.address(named);
                    default -> List.of();
                };
    }

    private interface Exchange {
        void run() throws IOException;
    }

    /** Calls the local server, and ends the run if that fails, since an unanswered request would make it hang. */
    private void callServer(Exchange exchange) {
        try {
            exchange.run();
        } catch (IOException e) {
            failure = new Failure(
                    Failure.Cause.AGENT_ERROR,
                    "opencode's local server did not answer about a request: " + e.getMessage());
            channel.closeInput();
        }
    }
}
