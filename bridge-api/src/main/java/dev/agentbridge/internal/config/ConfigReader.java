package dev.agentbridge.internal.config;

import static dev.agentbridge.internal.config.ConfigDocument.child;

import dev.agentbridge.internal.mask.Masker;
import dev.agentbridge.model.Profile;
import dev.agentbridge.spi.AgentDescriptor;
import dev.agentbridge.spi.Setting;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** Turns one document into a configuration, and finds everything that is wrong with it. */
final class ConfigReader {
    private static final String NO_NUL = "[^\\x00]*";
    private static final String HAS_NUL = "must not hold a NUL character";
    private static final List<Setting> COMMON_SETTINGS = List.of(
            Setting.text("executable"),
            Setting.text("model"),
            Setting.list("args"),
            Setting.table("env"),
            Setting.list("pass_env"),
            Setting.flag("trust_repository"));

    private final ConfigDocument document;
    private final Map<String, AgentDescriptor> types;
    private final Map<String, String> environment;
    private final Config config;
    private final SettingsLayer top;
    private final Map<String, SettingsLayer> workspaces;

    ConfigReader(ConfigDocument document, Map<String, AgentDescriptor> types, Map<String, String> environment) {
        this.document = document;
        this.types = types;
        this.environment = environment;
        Section root = new Section(document, document.root(), List.of());
        this.config = read(root);
        this.top = SettingsLayer.read(root, Optional.empty(), false, environment);
        Section entries = root.section("workspaces");
        this.workspaces = SettingsLayer.readWorkspaces(entries, false, environment);
        checkDefaultAgent(top, List.of());
        workspaces.forEach((key, layer) -> checkDefaultAgent(layer, List.of("workspaces", key)));
        root.reportUnknownKeys();
    }

    /** The top level's settings, and each workspace's. */
    List<SettingsLayer> layers() {
        return Stream.concat(Stream.of(top), workspaces.values().stream()).toList();
    }

    Config config() {
        return config;
    }

    /** Throws an exception that lists every problem, if there is one. This is what loads the validator. */
    void validate() {
        validate(List.of(), config);
        validate(List.of(), top);
        workspaces.forEach((key, layer) -> validate(List.of("workspaces", key), layer));
        config.profiles().values().forEach(this::checkProfile);
        if (document.hasProblems()) {
            throw document.failure();
        }
    }

    private void validate(List<String> place, Object settings) {
        Violation.of(place, settings).forEach(violation -> report(violation.path(), violation.message()));
    }

    /** A profile is a map whose keys its adapter chooses, so it has no members that could carry constraints. */
    private void checkProfile(Profile profile) {
        List<String> path = List.of("agents", profile.name());
        require(path, Stream.of(profile.name()), Config.NAME, Config.BAD_NAME);
        require(child(path, "executable"), profile.text("executable").stream(), NO_NUL, HAS_NUL);
        require(child(path, "model"), profile.text("model").stream(), Limits.MODEL, "must be a model's name");
        require(child(path, "args"), profile.list("args").stream(), NO_NUL, HAS_NUL);
        require(child(path, "pass_env"), profile.list("pass_env").stream(), Config.VARIABLES, Config.BAD_VARIABLES);
        profile.table("env").forEach((name, value) -> {
            List<String> variable = child(child(path, "env"), name);
            require(variable, Stream.of(name), Config.VARIABLE, "is not a variable's name");
            require(variable, Stream.of(value), NO_NUL, HAS_NUL);
        });
    }

    private void require(List<String> path, Stream<String> texts, String pattern, String otherwise) {
        if (!texts.allMatch(text -> text.matches(pattern))) {
            report(path, otherwise);
        }
    }

    private void report(List<String> path, String problem) {
        document.report(path, String.join(".", path) + " " + problem);
    }

    private Config read(Section root) {
        Map<String, Profile> profiles = profiles(root.section("agents"));
        Map<String, List<String>> pools = pools(root.section("pools"), profiles.keySet());
        Section budget = root.section("budget");
        boolean switchedOff = Set.of("off", "false", "0", "no")
                .contains(environment
                        .getOrDefault("AGENT_BRIDGE_DELEGATION", "")
                        .strip()
                        .toLowerCase(Locale.ROOT));
        return new Config(
                profiles,
                pools,
                root.number("max_parallel", 4),
                root.paths("allowed_workspaces", environment).orElse(null),
                root.flag("delegation").orElse(true) && !switchedOff,
                root.list("pass_env").orElse(List.of()),
                notifyCommand(root),
                new Config.Budget(
                        budget.number("tokens_per_task", Long.MAX_VALUE),
                        budget.number("tokens_per_day", Long.MAX_VALUE)),
                Limits.read(root.section("limits")),
                Masker.of(Stream.concat(
                                Stream.of(environment),
                                profiles.values().stream().map(profile -> profile.table("env")))
                        .toList()));
    }

    private static Optional<String> notifyCommand(Section root) {
        Optional<String> command = root.text("notify");
        command.filter(text -> text.isBlank() || text.contains("\0"))
                .ifPresent(text -> root.report("notify", "must be a shell command; write one, or leave it out"));
        return command;
    }

    private void checkDefaultAgent(SettingsLayer layer, List<String> path) {
        List<String> known = Stream.concat(config.profiles().keySet().stream(), config.pools().keySet().stream())
                .toList();
        if (layer.defaultAgent().filter(name -> !known.contains(name)).isPresent()) {
            report(child(path, "default_agent"), "names no profile or pool; there are " + String.join(", ", known));
        }
    }

    private Map<String, Profile> profiles(Section agents) {
        Map<String, Profile> profiles = new LinkedHashMap<>();
        for (String name : agents.keys()) {
            Section section = agents.section(name);
            AgentDescriptor type = types.get(section.text("type").orElse(name));
            Profile profile = Profile.of(name, type == null ? "" : type.type());
            if (type == null) {
                section.report("type", "must be one of " + String.join(", ", types.keySet()));
                section.acceptAllKeys();
            } else {
                for (Setting setting : Stream.concat(COMMON_SETTINGS.stream(), type.settings().stream())
                        .toList()) {
                    profile = section.addTo(profile, setting);
                }
                if (type.executable().isEmpty() && profile.text("executable").isEmpty()) {
                    section.report("executable", "is needed for an agent of type " + type.type());
                }
            }
            profiles.put(name, profile);
        }
        types.values().stream()
                .filter(type -> type.executable().isPresent())
                .forEach(type -> profiles.putIfAbsent(type.type(), Profile.of(type.type(), type.type())));
        return Collections.unmodifiableMap(profiles);
    }

    private static Map<String, List<String>> pools(Section section, Set<String> profiles) {
        Map<String, List<String>> pools = new LinkedHashMap<>();
        for (String name : section.keys()) {
            section.list(name)
                    .ifPresent(members ->
                            pools.put(name, members.stream().distinct().toList()));
            if (profiles.contains(name)) {
                section.report(name, "has the name of a profile; rename the pool");
            }
            pools.getOrDefault(name, List.of()).stream()
                    .filter(member -> !profiles.contains(member))
                    .forEach(member -> section.report(
                            name,
                            "names \"" + member + "\", which is no profile; the nearest is \""
                                    + Spelling.nearest(member, profiles) + "\""));
        }
        return Collections.unmodifiableMap(pools);
    }
}
