package dev.agentbridge.agents.opencode;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.agentbridge.agents.internal.Json;
import dev.agentbridge.model.BridgeException;
import dev.agentbridge.model.Grant;
import dev.agentbridge.spi.RunContext;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One run's grants as opencode configuration, merged into the profile's own.
 *
 * <p>Grants go on the agent and never at the top level, where 1.x would replace the owner's rules with them. Since the
 * last match wins and a deny has no priority, a whole permission is opened by restating the owner's rules in their order,
 * with each "ask" turned into "allow". It is made to ask in the same way.
 */
final class GrantConfig {
    static final String VARIABLE = "OPENCODE_CONFIG_CONTENT";
    static final String PERMISSION = "permission";

    private static final String SUBAGENT = "general";
    /** Given patterns under one of these keys, 2.x drops all the settings of that agent in silence. */
    private static final Set<String> WITHOUT_PATTERNS = Set.of("websearch", "question", "doom_loop", "todowrite");
    // A placeholder for "{" in the patterns that we add, replaced by a JSON escape when the text is written. A grant
    // never holds this private-use character.
    private static final String BRACE = "\uE000";

    private final RunContext run;
    private final Map<String, List<String>> exact;
    private final List<String> whole;
    private final List<String> asked;
    private final boolean mustAsk;
    private List<String> outward = List.of();
    private @Nullable OwnerRules ownerRules;

    /**
     * @param asked the run has to ask about every use of these permissions that is neither denied nor granted exactly
     * @param mustAsk whether that goes for the {@link OutwardPermissions} too, apart from what the owner's rules allow by name
     */
    GrantConfig(RunContext run, List<String> asked, boolean mustAsk) {
        this.mustAsk = mustAsk;
        this.asked = asked;
        this.run = run;
        this.exact = Map.of(
                RequiredPermission.BASH, run.granted(Grant.COMMAND), RequiredPermission.EDIT, run.granted(Grant.EDIT));
        this.whole = run.granted(PERMISSION);
    }

    /** The variable's new value; empty when it stays as it is. */
    Optional<String> content(boolean goOnAfterRejection) {
        List<String> permissions = Stream.concat(
                        Stream.of(RequiredPermission.BASH, RequiredPermission.EDIT)
                                .filter(permission -> !resources(permission).isEmpty()),
                        Stream.concat(whole.stream(), asked.stream()))
                .distinct()
                .toList();
        boolean changesRules = mustAsk || !permissions.isEmpty();
        if (!changesRules && !goOnAfterRejection) {
            return Optional.empty();
        }
        String own = run.environment().getOrDefault(VARIABLE, "");
        if (!((own.isBlank() ? Json.object() : Json.readLenient(own)) instanceof ObjectNode config)) {
            if (!changesRules) {
                return Optional.empty();
            }
            throw refused("the profile's " + VARIABLE
                    + " is not a JSON object, so this run's permissions cannot be merged into it; correct it");
        }
        if (goOnAfterRejection) {
            child(config, "experimental").put("continue_loop_on_deny", true);
        }
        if (changesRules) {
            grant(config, permissions);
        }
        // opencode expands {env:NAME} and {file:PATH} in the text, unless the brace is escaped.
        return Optional.of(Json.write(config).replace("\\uE000", "\\u007b"));
    }

    /** The owner's rules, if {@link #content} had to read them. */
    Optional<OwnerRules> ownerRules() {
        return Optional.ofNullable(ownerRules);
    }

    private void grant(ObjectNode config, List<String> permissions) {
        exact.values().stream()
                .flatMap(List::stream)
                .filter(resource -> !RequiredPermission.matchesOnlyItself(resource))
                .findFirst()
                .ifPresent(resource -> {
                    throw refused("opencode would read " + resource + " as a pattern, so it cannot be granted exactly");
                });
        OwnerRules rules = OwnerRules.read(run).orElse(null);
        ownerRules = rules;
        if (rules == null && (mustAsk || !whole.isEmpty() || !asked.isEmpty() || run.isImported())) {
            throw refused(
                    "opencode's rules could not be read, so your denies could not be kept; run \"opencode debug config\" to see why");
        }
        String primary = rules != null
                ? rules.primaryAgent()
                : OwnerRules.chosenAgent(run.profile()).orElse("build");
        if (mustAsk && rules != null) {
            outward = OutwardPermissions.toAskAbout(run, rules);
        }
        // A grant comes last, since it may be for one of the tools that a pattern asks about.
        for (String permission :
                Stream.concat(outward.stream(), permissions.stream()).distinct().toList()) {
            resources(permission).stream()
                    .filter(resource -> rules != null && rules.denies(permission, resource))
                    .findFirst()
                    .ifPresent(resource -> {
                        throw refused("your opencode rules deny " + resource + ", and no grant overrides a deny");
                    });
            List<String> granted =
                    rules == null || primary.equals(SUBAGENT) ? List.of(primary) : List.of(primary, SUBAGENT);
            for (String agent : rules != null && asks(permission) ? rules.agents() : granted) {
                // These two are built to change nothing, which a rule on the agent would undo.
                if (asked.contains(permission)
                        && permission.equals(RequiredPermission.EDIT)
                        && Set.of("explore", "plan").contains(agent)) {
                    continue;
                }
                // It is built without MCP tools too.
                if (agent.equals("explore")
                        && outward.contains(permission)
                        && !OutwardPermissions.isBuiltIn(permission)) {
                    continue;
                }
                add(child(child(config, "agent"), agent), agent, permission, rules);
            }
        }
    }

    private void add(ObjectNode settings, String agent, String permission, @Nullable OwnerRules rules) {
        ObjectNode patterns = Json.object();
        List<OwnerRules.Rule> owners = rules == null ? List.of() : rules.rulesFor(agent, permission);
        if (whole.contains(permission) || asks(permission)) {
            String effect = asks(permission) ? OwnerRules.ASK : OwnerRules.ALLOW;
            putLast(patterns, "*", effect);
            for (OwnerRules.Rule rule : owners) {
                boolean stays = rule.effect().equals(OwnerRules.DENY)
                        || (outward.contains(permission)
                                && !asked.contains(permission)
                                && !rule.pattern().equals("*"));
                putLast(patterns, rule.pattern(), stays ? rule.effect() : effect);
            }
        }
        if (rules != null && outward.contains(permission) && permission.equals(OutwardPermissions.OUTSIDE)) {
            OutwardPermissions.ownFolders(run).stream()
                    .filter(folder -> !rules.denies(agent, permission, folder))
                    .forEach(folder -> putLast(patterns, folder, OwnerRules.ALLOW));
        }
        resources(permission).stream()
                .filter(resource -> rules == null || !rules.denies(agent, permission, resource))
                .forEach(resource -> putLast(patterns, resource, OwnerRules.ALLOW));

        if (settings.path(PERMISSION).isTextual()) {
            settings.set(
                    PERMISSION, Json.object().put("*", settings.get(PERMISSION).asText()));
        }
        ObjectNode table = child(settings, PERMISSION);
        if (OpenCodeAdapter.isVersion2(run) || rules == null) {
            // 2.x appends each source's rules, so only the profile's own entry has to be carried along.
            JsonNode own = requireNonNullElse(table.remove(permission), Json.object());
            ObjectNode merged =
                    own instanceof ObjectNode map ? map : Json.object().put("*", own.asText());
            patterns.forEachEntry((pattern, effect) -> putLast(merged, pattern, effect.asText()));
            if (!WITHOUT_PATTERNS.contains(permission)) {
                table.set(permission, merged);
            } else if (merged.size() == 1 && merged.has("*")) {
                table.set(permission, merged.get("*"));
            } else {
                table.set(permission + " *", merged);
            }
        } else {
            // 1.x merges by key, which would reorder or replace an entry that the owner has on this agent. The
            // permission's name is a pattern too, so "bash *" means the same as "bash" but is a new key, which comes
            // last. It also takes patterns for a permission, such as webfetch, whose own key does not.
            boolean taken = owners.stream().anyMatch(rule -> rule.agent() != null)
                    || !Set.of(RequiredPermission.BASH, RequiredPermission.EDIT).contains(permission);
            table.set(taken ? permission + " *" : permission, patterns);
        }
    }

    private boolean asks(String permission) {
        return asked.contains(permission) || outward.contains(permission);
    }

    private List<String> resources(String permission) {
        return exact.getOrDefault(permission, List.of());
    }

    private static void putLast(ObjectNode patterns, String pattern, String effect) {
        String literal = pattern.replace("{", BRACE);
        patterns.remove(literal);
        patterns.put(literal, effect);
    }

    private static ObjectNode child(ObjectNode parent, String key) {
        if (parent.hasNonNull(key) && !parent.get(key).isObject()) {
            throw refused("\"" + key + "\" in the profile's " + VARIABLE + " is not an object; correct it");
        }
        return parent.withObjectProperty(key);
    }

    private static BridgeException refused(String message) {
        return new BridgeException(BridgeException.Code.GRANT_REFUSED, message);
    }
}
