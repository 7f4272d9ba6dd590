package dev.agentbridge.agents.codex;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import dev.agentbridge.agents.internal.BoundedMap;
import dev.agentbridge.agents.internal.CallNeeds;
import dev.agentbridge.agents.internal.Json;
import dev.agentbridge.agents.internal.Texts;
import dev.agentbridge.model.Grant;
import dev.agentbridge.model.GrantOption;
import dev.agentbridge.model.Refusal;
import dev.agentbridge.spi.AgentChannel;
import java.time.Instant;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Answers what the app server asks, or holds it for the owner. */
final class ServerRequests {
    /** The tool with which the model asks for more directories or the network. */
    static final String PERMISSIONS_TOOL = "request_permissions";

    private static final int LONGEST_DETAIL = 160 * 1024;
    private static final Pattern TOOL_IN_QUESTION = Pattern.compile(" to run tool \"([^\"]{1,256})\"\\?$");

    private record Patch(Refusal call, List<Grant> needs, String diff) {}

    private final AgentChannel channel;
    private final ThreadItemReader items;
    private final boolean declinesCommits;
    private final BiConsumer<JsonNode, JsonNode> respond;
    private final Consumer<String> advise;
    private final BoundedMap<Patch> patches = new BoundedMap<>();
    private final BoundedMap<Runnable> withdrawals = new BoundedMap<>();
    private final BoundedMap<Boolean> asked = new BoundedMap<>();

    ServerRequests(
            AgentChannel channel,
            ThreadItemReader items,
            boolean declinesCommits,
            BiConsumer<JsonNode, JsonNode> respond,
            Consumer<String> advise) {
        this.advise = advise;
        this.channel = channel;
        this.items = items;
        this.declinesCommits = declinesCommits;
        this.respond = respond;
    }

    /** Remembers a patch, since the request about it names only its item. */
    void started(JsonNode item) {
        if (item.has("changes")) {
            patches.put(
                    item.path("id").asText(),
                    new Patch(
                            ThreadItemReader.refusalOf(item), needs(item), Texts.bounded(diff(item), LONGEST_DETAIL)));
        }
    }

    /** Forgets a finished item, and returns whether it was the subject of a request. */
    boolean completed(JsonNode item) {
        return asked.remove(item.path("id").asText()).isPresent();
    }

    void withdraw(JsonNode id) {
        withdrawals.remove(id.asText()).ifPresent(Runnable::run);
    }

    /** Takes a request, and returns false if its answer is to be an error. */
    boolean take(JsonNode id, String method, JsonNode params) {
        switch (method) {
            case "item/commandExecution/requestApproval" -> command(id, params);
            case "item/fileChange/requestApproval" -> patch(id, params);
            case "mcpServer/elicitation/request" -> elicitation(id, params);
            // These permissions would last for the whole turn, and a live approval covers only one call.
            case "item/permissions/requestApproval" ->
                refuseWithoutAsking(
                        id,
                        Refusal.of(Refusal.TOOL, PERMISSIONS_TOOL),
                        Json.object().put("scope", "turn").set("permissions", Json.object()));
            case "item/tool/requestUserInput" -> {
                items.warn("codex asked a question, which nobody can answer in a task: "
                        + params.path("questions").path(0).path("question").asText());
                respond.accept(id, Json.object().set("answers", Json.object()));
            }
            case "item/tool/call" ->
                respond.accept(id, Json.object().put("success", false).set("contentItems", Json.array(List.of())));
            case "currentTime/read" ->
                respond.accept(
                        id, Json.object().put("currentTimeAt", Instant.now().getEpochSecond()));
            // These belong to an older protocol, in which an error counts as a denial.
            case "execCommandApproval", "applyPatchApproval" -> {
                items.refuse(Refusal.of(method.startsWith("exec") ? Refusal.COMMAND : Refusal.EDIT, ""));
                return false;
            }
            // The bridge has neither ChatGPT tokens nor an attestation to give.
            case "account/chatgptAuthTokens/refresh", "attestation/generate" -> {
                return false;
            }
            default -> {
                items.warn("codex sent a request that is not understood, and got an error in reply: " + method);
                return false;
            }
        }
        return true;
    }

    private void command(JsonNode id, JsonNode params) {
        asked.put(params.path("itemId").asText(), true);
        String command = Json.text(params, "command");
        String host = Json.text(params.path("networkApprovalContext"), "host");
        Refusal call = Refusal.of(Refusal.COMMAND, SandboxDenialDetector.withoutShellWrapper(command));
        String detail = command + "\n(in " + params.path("cwd").asText() + ")" + reason(params);
        if (!host.isEmpty()) {
            hold(
                    id,
                    Refusal.of(Refusal.NETWORK, Texts.bounded(host)),
                    List.of(),
                    host + "\n" + detail,
                    once("this one request to " + Texts.bounded(host, 256)),
                    ServerRequests::decision);
        } else if (command.isEmpty()) {
            refuseWithoutAsking(id, call, decision(false));
        } else if (declinesCommits && CommitCommands.onlyCommits(call.target())) {
            items.warn(CommitCommands.NOT_NEEDED);
            respond.accept(id, decision(false));
        } else {
            String exposes = params.path("kind").asText().equals("writeStdin")
                    ? "this input to a running command, which may be outside the sandbox"
                    : "this one command, wholly outside the sandbox: it can write anywhere and use the network";
            hold(
                    id,
                    call,
                    SandboxDenialDetector.isForAnotherShell(command)
                            ? List.of()
                            : List.of(Grant.command(call.target())),
                    detail,
                    once(exposes).withWide(true),
                    ServerRequests::decision);
        }
    }

    private void patch(JsonNode id, JsonNode params) {
        String item = params.path("itemId").asText();
        asked.put(item, true);
        patches.remove(item)
                .ifPresentOrElse(
                        patch -> hold(
                                id,
                                patch.call(),
                                patch.needs(),
                                patch.diff() + reason(params),
                                once("this one patch, outside the sandbox").withWide(true),
                                ServerRequests::decision),
                        () -> refuseWithoutAsking(id, Refusal.of(Refusal.EDIT, ""), decision(false)));
    }

    /**
     * codex uses an elicitation to ask for approval of an MCP tool call. Any other is a server's own form, which needs
     * more than a yes or a no, and is declined.
     */
    private void elicitation(JsonNode id, JsonNode params) {
        JsonNode about = params.path("_meta");
        String server = params.path("serverName").asText();
        if (!about.path("codex_approval_kind").asText().equals("mcp_tool_call")) {
            refuseWithoutAsking(id, Refusal.of(Refusal.TOOL, Texts.bounded(server)), action(false));
            return;
        }
        // Older versions name the tool only in the question.
        Matcher question = TOOL_IN_QUESTION.matcher(Json.text(params, "message"));
        String name = !about.has("tool_name") && question.find() ? question.group(1) : Json.text(about, "tool_name");
        String tool = Texts.bounded(name.isEmpty() ? server : server + "/" + name);
        String arguments = about.has("tool_params") ? " " + Json.write(about.get("tool_params")) : "";
        hold(
                id,
                Refusal.of(Refusal.TOOL, tool),
                name.isEmpty() ? List.of() : List.of(Grant.tool(tool)),
                Texts.bounded(tool + arguments + "\n" + Json.text(params, "message"), LONGEST_DETAIL),
                once("this one call of an MCP tool, whose server runs outside the sandbox"),
                ServerRequests::action);
    }

    private void hold(
            JsonNode id,
            Refusal call,
            List<Grant> needs,
            String detail,
            GrantOption once,
            Function<Boolean, JsonNode> answer) {
        withdrawals.put(id.asText(), channel.hold(call, needs, detail, once, given -> {
            // The server also sends "resolved" for a request that we answered, which must not be taken for a
            // withdrawal.
            withdrawals.remove(id.asText());
            given.advice().ifPresent(advise);
            respond.accept(id, answer.apply(given.isAllowed()));
        }));
    }

    /**
     * Declines a request without asking the owner, because it cannot be shown to them or would allow more than one
     * call.
     */
    private void refuseWithoutAsking(JsonNode id, Refusal refusal, JsonNode answer) {
        items.refuse(refusal);
        respond.accept(id, answer);
    }

    private static GrantOption once(String exposes) {
        return GrantOption.of(Grant.ONCE, exposes);
    }

    private static JsonNode decision(boolean allowed) {
        return Json.object().put("decision", allowed ? "accept" : "decline");
    }

    private static JsonNode action(boolean allowed) {
        return allowed
                ? Json.object().put("action", "accept").set("content", Json.object())
                : Json.object().put("action", "decline");
    }

    private static List<Grant> needs(JsonNode patch) {
        return CallNeeds.paths(
                Grant.EDIT,
                patch.path("changes")
                        .valueStream()
                        .flatMap(change -> Stream.concat(
                                Stream.of(change.path("path").asText()),
                                Stream.of(Json.text(change.path("kind"), "move_path", "movePath"))
                                        .filter(moved -> !moved.isEmpty())))
                        .toList());
    }

    private static String diff(JsonNode item) {
        return item.path("changes")
                .valueStream()
                .map(change -> {
                    String moved = Json.text(change.path("kind"), "move_path", "movePath");
                    return change.path("kind").path("type").asText() + " "
                            + change.path("path").asText() + (moved.isEmpty() ? "" : " -> " + moved) + "\n"
                            + change.path("diff").asText();
                })
                .collect(joining("\n"));
    }

    private static String reason(JsonNode params) {
        String reason = Json.text(params, "reason");
        return reason.isEmpty() ? "" : "\nThe agent says: " + reason;
    }
}
