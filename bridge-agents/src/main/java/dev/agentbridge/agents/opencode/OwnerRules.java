package dev.agentbridge.agents.opencode;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import dev.agentbridge.agents.internal.Json;
import dev.agentbridge.model.BridgeException;
import dev.agentbridge.model.Profile;
import dev.agentbridge.spi.AgentContext;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The owner's permission rules, weakest first, as {@code opencode debug config} prints them. The last match wins. */
final class OwnerRules {
    static final String ALLOW = "allow";
    static final String ASK = "ask";
    static final String DENY = "deny";

    /** The agent is null for a rule at the top level. */
    record Rule(@Nullable String agent, String permission, String pattern, String effect) {}

    private final List<Rule> rules = new ArrayList<>();
    private final Set<String> configuredAgents = new LinkedHashSet<>();
    private final Set<String> mcpServers = new LinkedHashSet<>();
    private String primaryAgent = "build";
    private Optional<String> model = Optional.empty();

    private OwnerRules() {}

    static Optional<OwnerRules> read(AgentContext agent) {
        try {
            AgentContext.Reply reply = OpenCodeAdapter.isVersion2(agent)
                    ? OpenCodeAdapter.ask(agent, "debug", "config", OpenCodeAdapter.STANDALONE)
                    : OpenCodeAdapter.ask(agent, "debug", "config");
            return reply.exitCode() == 0 ? parse(reply.stdout(), agent.profile()) : Optional.empty();
        } catch (BridgeException unavailable) {
            return Optional.empty();
        }
    }

    /** 1.x prints one merged object, and 2.x a list of sources. */
    static Optional<OwnerRules> parse(String printed, Profile profile) {
        JsonNode json = Json.read(printed);
        if (!json.isContainerNode()) {
            return Optional.empty();
        }
        OwnerRules owner = new OwnerRules();
        List<JsonNode> sources = json.isArray()
                ? json.valueStream().map(source -> source.path("info")).toList()
                : List.of(json);
        sources.forEach(source -> owner.add(null, source));
        for (JsonNode source : sources) {
            Stream.of("agent", "agents")
                    .flatMap(key -> source.path(key).propertyStream())
                    .forEach(agent -> owner.add(agent.getKey(), agent.getValue()));
            JsonNode mcp = source.path("mcp");
            (mcp.has("servers") && !mcp.path("servers").has("type") ? mcp.path("servers") : mcp)
                    .fieldNames()
                    .forEachRemaining(server -> owner.mcpServers.add(server.replaceAll("[^\\w-]", "_")));
            owner.primaryAgent = source.path("default_agent").asText(owner.primaryAgent);
        }
        owner.primaryAgent = chosenAgent(profile).orElse(owner.primaryAgent);
        owner.model = Stream.concat(
                        sources.stream(),
                        sources.stream()
                                .flatMap(source -> Stream.of("agent", "agents")
                                        .map(key -> source.path(key).path(owner.primaryAgent))))
                .map(settings -> settings.path("model"))
                .map(model -> model.isObject()
                        ? Json.text(model, "providerID") + "/" + Json.text(model, "model", "id")
                        : model.asText())
                .filter(name -> name.matches("[^-/\\s][^/\\s]*/\\S+"))
                .reduce((weaker, stronger) -> stronger);
        return owner.rules.stream().allMatch(rule -> Set.of(ALLOW, ASK, DENY).contains(rule.effect()))
                ? Optional.of(owner)
                : Optional.empty();
    }

    static Optional<String> chosenAgent(Profile profile) {
        return profile.list("args").stream()
                .flatMap(argument -> Stream.of(argument.split("=", 2)))
                .dropWhile(word -> !word.equals("--agent"))
                .skip(1)
                .findFirst();
    }

    /** The model that the same settings give the main agent. */
    Optional<String> model() {
        return model;
    }

    String primaryAgent() {
        return primaryAgent;
    }

    /** The rules that decide about one permission for one agent, in order. */
    List<Rule> rulesFor(String agent, String permission) {
        return rules.stream()
                .filter(rule ->
                        (rule.agent() == null || rule.agent().equals(agent)) && matches(rule.permission(), permission))
                .toList();
    }

    boolean denies(String permission, String resource) {
        return denies(primaryAgent, permission, resource);
    }

    boolean denies(String agent, String permission, String resource) {
        return decides(DENY, agent, permission, resource);
    }

    /** Whether every agent's rules allow this by a pattern that is more than a blanket. */
    boolean allowsByName(String permission, String resource) {
        return agents().stream()
                .allMatch(agent -> deciding(agent, permission, resource)
                        .filter(rule ->
                                rule.effect().equals(ALLOW) && !rule.pattern().equals("*"))
                        .isPresent());
    }

    /** Whether the last blanket rule for this permission allows it. */
    boolean allowsAll(String agent, String permission) {
        return decides(ALLOW, agent, permission, "*");
    }

    /** A pattern for the tools of each MCP server, and then the owner's own names for some of them, whose denies it must not hide. */
    List<String> mcpPermissions() {
        Stream<String> named = rules.stream()
                .filter(rule -> mcpServers.stream()
                        .anyMatch(server -> rule.permission().startsWith(server + "_")
                                || (rule.effect().equals(DENY)
                                        && rule.permission().matches(".+[*?].*|[*?].+"))))
                .map(Rule::permission);
        return Stream.concat(mcpServers.stream().map(server -> server + "_*"), named)
                .distinct()
                .toList();
    }

    /** Whether the main agent is denied this, or any agent would ask about it. */
    boolean restricts(String permission, String resource) {
        return denies(permission, resource)
                || agents().stream().anyMatch(agent -> decides(ASK, agent, permission, resource));
    }

    /** The main agent, the built-in sub-agents and the owner's own. */
    List<String> agents() {
        return Stream.concat(Stream.of(primaryAgent, "general", "explore"), configuredAgents.stream())
                .distinct()
                .toList();
    }

    private boolean decides(String effect, String agent, String permission, String resource) {
        return deciding(agent, permission, resource).map(Rule::effect).equals(Optional.of(effect));
    }

    private Optional<Rule> deciding(String agent, String permission, String resource) {
        return rulesFor(agent, permission).stream()
                .filter(rule -> matches(rule.pattern(), resource))
                .reduce((first, last) -> last);
    }

    boolean asksFor(String permission) {
        List<Rule> all = rulesFor(primaryAgent, permission);
        int lastCatchAll = IntStream.range(0, all.size())
                .filter(i -> all.get(i).pattern().equals("*"))
                .max()
                .orElse(0);
        return all.stream()
                .skip(lastCatchAll)
                .anyMatch(rule -> rule.effect().equals(ASK)
                        || (rule.effect().equals(DENY) && rule.pattern().equals("*")));
    }

    private void add(@Nullable String agent, JsonNode settings) {
        if (agent != null) {
            configuredAgents.add(agent);
        }
        JsonNode table = settings.path("permission");
        if (table.isTextual()) {
            rules.add(new Rule(agent, "*", "*", table.asText()));
        }
        for (Map.Entry<String, JsonNode> entry : table.properties()) {
            String permission = RequiredPermission.permissionOf(entry.getKey());
            if (entry.getValue().isObject()) {
                entry.getValue()
                        .forEachEntry(
                                (pattern, effect) -> rules.add(new Rule(agent, permission, pattern, effect.asText())));
            } else {
                rules.add(new Rule(agent, permission, "*", entry.getValue().asText()));
            }
        }
        settings.path("permissions")
                .forEach(rule -> rules.add(new Rule(
                        agent,
                        RequiredPermission.permissionOf(rule.path("action").asText()),
                        rule.path("resource").asText("*"),
                        rule.path("effect").asText())));
    }

    /** opencode's wildcards: {@code *} and {@code ?}, where a final {@code " *"} also matches nothing. */
    private static boolean matches(String pattern, String text) {
        boolean optionalEnd = pattern.endsWith(" *");
        String body = optionalEnd ? pattern.substring(0, pattern.length() - 2) : pattern;
        String regex = body.codePoints()
                .mapToObj(c -> c == '*' ? ".*" : c == '?' ? "." : Pattern.quote(Character.toString(c)))
                .collect(joining());
        return Pattern.compile(regex + (optionalEnd ? "(?: .*)?" : ""), Pattern.DOTALL)
                .matcher(text)
                .matches();
    }
}
