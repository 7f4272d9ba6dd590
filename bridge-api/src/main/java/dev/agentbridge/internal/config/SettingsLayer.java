package dev.agentbridge.internal.config;

import dev.agentbridge.internal.os.Platform;
import dev.agentbridge.internal.permission.rules.RuleEntry;
import dev.agentbridge.internal.permission.rules.RuleSyntax;
import dev.agentbridge.model.Concern;
import dev.agentbridge.model.Rule;
import jakarta.validation.Valid;
import jakarta.validation.constraints.NotBlank;
import jakarta.validation.constraints.Pattern;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.hibernate.validator.constraints.Range;

/**
 * The settings that may differ between workspaces, as one object of a file gives them. Immutable.
 *
 * @param directory where they hold, by its real path; empty at the top level
 */
record SettingsLayer(
        Optional<Path> directory,
        Optional<String> defaultAgent,
        // The validator takes an empty Optional for null, which a pattern lets pass and NotBlank does not.
        Optional<@Pattern(regexp = "(?s)\\s*\\S.*", message = "must not be empty") String> verify,
        Optional<List<@NotBlank(message = "must not hold an empty command") String>> setup,
        Optional<List<@NotBlank(message = "must not hold an empty path") String>> owns,
        Optional<@Range(max = Limits.MOST_REPAIRS, message = "must be from {min} to {max}") Long> repair,
        Optional<List<@NotBlank(message = "must not hold an empty path") String>> checkFiles,
        Optional<Set<Concern.Kind>> accept,
        @Valid SandboxSettings sandbox,
        Optional<ForgeSettings> forge,
        List<RuleEntry> rules) {
    /** The key under which a remembered rule says where it came from. */
    static final String SOURCE = "source";

    static SettingsLayer read(
            Section section, Optional<Path> directory, boolean remembered, Map<String, String> environment) {
        return new SettingsLayer(
                directory,
                section.text("default_agent"),
                directory.flatMap(any -> section.text("verify")),
                section.list("setup"),
                directory.flatMap(any -> section.list("owns")),
                directory.flatMap(any -> section.number("repair")),
                directory.flatMap(any -> section.list("check_files")),
                directory.flatMap(any -> section.choices("accept", Concern.Kind.class)),
                SandboxSettings.read(section.section("sandbox"), environment),
                ForgeSettings.read(section.section("forge")),
                section.sections("rules").stream()
                        .flatMap(rule -> readRule(rule, directory, remembered).stream())
                        .toList());
    }

    /** The layers under {@code workspaces}, by their keys. */
    static Map<String, SettingsLayer> readWorkspaces(
            Section workspaces, boolean remembered, Map<String, String> environment) {
        Map<String, SettingsLayer> layers = new LinkedHashMap<>();
        Set<Path> seen = new HashSet<>();
        for (String key : workspaces.keys()) {
            Path written = Platform.expand(key.replace("\0", ""), environment);
            Path directory = Platform.real(written);
            if (!written.isAbsolute()) {
                workspaces.report(key, "must be an absolute path, or start with ~/");
            } else if (!seen.add(directory) && !remembered) {
                workspaces.report(key, "names " + directory + " a second time; join the two");
            }
            layers.put(key, read(workspaces.section(key), Optional.of(directory), remembered, environment));
        }
        return layers;
    }

    /** The same settings, for the counterpart of their directory in another worktree. */
    SettingsLayer at(Path counterpart) {
        String inside = Platform.withSlashes(directory.orElseThrow().toString()) + "/";
        return new SettingsLayer(
                Optional.of(counterpart),
                defaultAgent,
                verify,
                setup,
                owns.map(paths -> paths.stream()
                        .map(path -> Platform.withSlashes(path).startsWith(inside)
                                ? "./" + path.substring(inside.length())
                                : path)
                        .toList()),
                repair,
                checkFiles,
                accept,
                sandbox,
                forge,
                rules.stream().map(rule -> rule.at(counterpart)).toList());
    }

    /** Only the denies, and the demand for the sandbox. */
    SettingsLayer restrictions() {
        return new SettingsLayer(
                directory,
                Optional.empty(),
                Optional.empty(),
                Optional.empty(),
                Optional.empty(),
                Optional.empty(),
                checkFiles,
                Optional.empty(),
                new SandboxSettings(
                        sandbox.enabled().filter(on -> on), List.of(), List.of(), List.of(), List.of(), List.of()),
                Optional.empty(),
                rules.stream().filter(entry -> entry.rule().isDeny()).toList());
    }

    boolean setsNothing() {
        return rules.isEmpty() && checkFiles.isEmpty() && sandbox.enabled().isEmpty() && equals(restrictions());
    }

    private static Optional<RuleEntry> readRule(Section section, Optional<Path> directory, boolean remembered) {
        Optional<Rule> allow = section.text("allow").map(Rule::allow);
        Optional<Rule> deny = section.text("deny").map(Rule::deny);
        String reason = section.text("reason").orElse("");
        if (allow.isPresent() == deny.isPresent()) {
            section.report("allow", "or \"deny\" is needed, and only one of them");
            return Optional.empty();
        }
        String key = allow.isPresent() ? "allow" : "deny";
        Rule rule = allow.or(() -> deny).orElseThrow().withReason(reason);
        Optional<String> problem = RuleSyntax.problem(rule);
        problem.ifPresent(text -> section.report(key, text));
        String source = remembered
                ? section.text(SOURCE).orElse("remembered")
                : section.placeOf(key).orElse("the program that embeds the bridge");
        return problem.isPresent() ? Optional.empty() : Optional.of(new RuleEntry(rule, directory, remembered, source));
    }
}
