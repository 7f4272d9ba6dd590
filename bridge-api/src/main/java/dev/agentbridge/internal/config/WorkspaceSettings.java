package dev.agentbridge.internal.config;

import dev.agentbridge.internal.os.Platform;
import dev.agentbridge.internal.permission.rules.Place;
import dev.agentbridge.internal.permission.rules.RuleSet;
import dev.agentbridge.model.BridgeException;
import dev.agentbridge.model.Concern;
import java.io.File;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** What holds for the tasks in one directory: the top level, the configuration's longest match, and what the bridge remembers. Immutable. */
public final class WorkspaceSettings {
    /** Weakest first. */
    private final List<SettingsLayer> layers;

    private final HoldingLayers holding;
    private final Place place;
    private final Map<String, String> environment;

    WorkspaceSettings(
            Path workspace,
            List<SettingsLayer> configured,
            List<SettingsLayer> remembered,
            Map<String, String> environment) {
        this.holding = new HoldingLayers(workspace, configured, remembered);
        this.layers = holding.weakestFirst();
        this.place = Place.of(workspace);
        this.environment = environment;
    }

    public Optional<String> defaultAgent() {
        return strongest(SettingsLayer::defaultAgent).flatMap(SettingsLayer::defaultAgent);
    }

    public Optional<ForgeSettings> forge() {
        return strongest(SettingsLayer::forge).flatMap(SettingsLayer::forge);
    }

    public Optional<String> verify() {
        return strongest(SettingsLayer::verify)
                .flatMap(layer -> layer.verify().map(command -> fromBase(layer, command)));
    }

    public Optional<Integer> repair() {
        return strongest(SettingsLayer::repair).flatMap(SettingsLayer::repair).map(Long::intValue);
    }

    public Set<Concern.Kind> accept() {
        return strongest(SettingsLayer::accept).flatMap(SettingsLayer::accept).orElse(Set.of());
    }

    /** The further check files of every layer, as a task names them, which is from its own directory. */
    public List<String> checkFiles() {
        return layers.stream()
                .flatMap(layer -> layer.checkFiles().orElse(List.of()).stream().map(glob -> {
                    String up = "../".repeat(namesBelowBase(layer).size());
                    return up.isEmpty() || new File(glob).isAbsolute()
                            ? glob
                            : up + (glob.contains("/") ? "" : "**/") + glob;
                }))
                .toList();
    }

    public List<String> setup() {
        return strongest(SettingsLayer::setup).stream()
                .flatMap(layer -> layer.setup().orElseThrow().stream().map(command -> fromBase(layer, command)))
                .toList();
    }

    /** The owned paths as a task names them, which is from its own directory. */
    public Optional<List<String>> owns() {
        return strongest(SettingsLayer::owns)
                .filter(layer -> !layer.owns().orElseThrow().isEmpty())
                .map(layer -> {
                    List<String> written = layer.owns().orElseThrow();
                    List<String> below = namesBelowBase(layer);
                    List<String> owned = below.isEmpty()
                            ? written
                            : written.stream()
                                    .flatMap(path -> path.startsWith("!")
                                            ? excludedSeenFrom(below, Platform.withSlashes(path.substring(1))).stream()
                                            : seenFrom(below, Platform.withSlashes(path)).stream())
                                    .distinct()
                                    .toList();
                    if (owned.isEmpty()) {
                        throw new BridgeException(
                                BridgeException.Code.INVALID_REQUEST,
                                place.directory() + " holds none of the paths that its workspace's settings own ("
                                        + String.join(", ", written) + "); work from "
                                        + place.baseFor(layer.directory()) + ", or name the owned paths");
                    }
                    return owned;
                });
    }

    public SandboxSettings sandbox() {
        return layers.stream()
                .map(SettingsLayer::sandbox)
                .reduce(SandboxSettings::with)
                .orElseThrow();
    }

    public RuleSet rules() {
        return new RuleSet(
                layers.stream().flatMap(layer -> layer.rules().stream()).toList(), holding.checkout(), environment);
    }

    /** A warning for each group of settings that may have been meant for this directory, and does not hold. */
    public List<String> lapses() {
        return holding.lapses();
    }

    /** Which of the settings that the bridge can remember the configuration has for exactly this directory. */
    public List<String> keysConfigured() {
        return holding.configuredExactly()
                .flatMap(layer -> Stream.of(
                        layer.verify().map(set -> "verify"),
                        layer.setup().map(set -> "setup"),
                        layer.sandbox().enabled().map(set -> "sandbox.enabled")))
                .flatMap(Optional::stream)
                .distinct()
                .toList();
    }

    private Optional<SettingsLayer> strongest(Function<SettingsLayer, Optional<?>> setting) {
        return layers.stream().filter(layer -> setting.apply(layer).isPresent()).reduce((weaker, stronger) -> stronger);
    }

    /** A workspace's command is meant for that directory, also when a task is given in one below it. */
    private String fromBase(SettingsLayer layer, String command) {
        int depth = namesBelowBase(layer).size();
        return depth == 0 ? command : "cd " + String.join("/", Collections.nCopies(depth, "..")) + " && " + command;
    }

    private List<String> namesBelowBase(SettingsLayer layer) {
        Path base = layer.directory().isEmpty() ? place.directory() : place.baseFor(layer.directory());
        return IntStream.range(base.getNameCount(), place.directory().getNameCount())
                .mapToObj(i -> place.directory().getName(i).toString())
                .toList();
    }

    /** An owned path as it reads from a subdirectory; empty if it lies elsewhere. */
    private static Optional<String> seenFrom(List<String> subdirectory, String path) {
        List<String> names = Stream.of(path.split("/", -1))
                .filter(name -> !name.isEmpty() && !name.equals("."))
                .toList();
        int shared = 0;
        while (shared < Math.min(names.size(), subdirectory.size())
                && names.get(shared).equals(subdirectory.get(shared))) {
            shared++;
        }
        if (shared == names.size()) {
            return Optional.of(".");
        }
        return shared == subdirectory.size() || names.get(shared).equals("**")
                ? Optional.of(String.join("/", names.subList(shared, names.size())))
                : Optional.empty();
    }

    /** As in {@code .gitignore}, a glob with no slash holds at any depth. */
    private static Optional<String> excludedSeenFrom(List<String> subdirectory, String path) {
        boolean anyDepth = !path.contains("/") && path.matches(".*[*?\\[].*");
        return (anyDepth ? Optional.of(path) : seenFrom(subdirectory, path)).map(seen -> "!" + seen);
    }
}
