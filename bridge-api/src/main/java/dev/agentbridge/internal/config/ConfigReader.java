package dev.agentbridge.internal.config;

import dev.agentbridge.internal.mask.Masker;
import dev.agentbridge.model.Profile;
import dev.agentbridge.spi.AgentDescriptor;
import dev.agentbridge.spi.Setting;
import jakarta.validation.Valid;
import jakarta.validation.constraints.NotBlank;
import jakarta.validation.constraints.NotEmpty;
import jakarta.validation.constraints.Pattern;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.hibernate.validator.constraints.Range;
import org.jspecify.annotations.Nullable;

/** Turns one document into a configuration, and finds everything that is wrong with it. */
final class ConfigReader {
    private static final String NAME = "[A-Za-z0-9][\\w.-]{0,63}";
    private static final String BAD_NAME = "needs a name of letters, digits, dots, dashes and underscores";
    private static final String VARIABLE = "[A-Za-z_][\\w().-]*";
    private static final String BAD_VARIABLES = "must list variables by name, without values";
    private static final String NO_NUL = "[^\\x00]*";
    private static final String HAS_NUL = "must not hold a NUL character";
    private static final List<Setting> COMMON_SETTINGS = List.of(
            Setting.text("executable"),
            Setting.text("model"),
            Setting.list("args"),
            Setting.table("env"),
            Setting.list("pass_env"),
            Setting.flag("trust_repository"));

    record Form(
            Map<@Pattern(regexp = NAME, message = BAD_NAME) String, @Valid ProfileForm> agents,
            Map<
                            @Pattern(regexp = NAME, message = BAD_NAME) String,
                            @NotEmpty(message = "needs at least one member") List<String>>
                    pools,

            @Range(min = 1, max = 10_000, message = Limits.BETWEEN)
            long maxParallel,

            List<@NotBlank(message = "must not hold an empty command") String> setup,

            List<@Pattern(regexp = VARIABLE + "\\*?", message = BAD_VARIABLES) String> passEnv,
            @Valid Config.Budget budget,
            @Valid Limits limits,
            @Valid SandboxSettings sandbox,
            Map<String, @Valid SettingsLayer> workspaces) {}

    record ProfileForm(
            @Pattern(regexp = NO_NUL, message = HAS_NUL) String executable,

            @Pattern(regexp = Limits.MODEL, message = "must be a model's name") @Nullable
            String model,

            List<@Pattern(regexp = NO_NUL, message = HAS_NUL) String> args,
            Map<
                            @Pattern(regexp = VARIABLE, message = "is not a variable's name") String,
                            @Pattern(regexp = NO_NUL, message = HAS_NUL) String>
                    env,
            List<@Pattern(regexp = VARIABLE + "\\*?", message = BAD_VARIABLES) String> passEnv) {}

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
        Map<String, ProfileForm> agents = new HashMap<>();
        config.profiles()
                .forEach((name, profile) -> agents.put(
                        name,
                        new ProfileForm(
                                profile.text("executable").orElse(""),
                                profile.text("model").orElse(null),
                                profile.list("args"),
                                profile.table("env"),
                                profile.list("pass_env"))));
        for (Violation violation : Violation.of(new Form(
                agents,
                config.pools(),
                config.maxParallel(),
                top.setup().orElse(List.of()),
                config.passEnv(),
                config.budget(),
                config.limits(),
                top.sandbox(),
                workspaces))) {
            document.report(violation.path(), String.join(".", violation.path()) + " " + violation.message());
        }
        if (document.hasProblems()) {
            throw document.failure();
        }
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
            List<String> here = ConfigDocument.child(path, "default_agent");
            document.report(
                    here, String.join(".", here) + " names no profile or pool; there are " + String.join(", ", known));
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
