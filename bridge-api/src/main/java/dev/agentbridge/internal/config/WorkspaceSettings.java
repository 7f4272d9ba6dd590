package dev.agentbridge.internal.config;

import static java.util.Comparator.comparingInt;

import dev.agentbridge.internal.os.Platform;
import dev.agentbridge.internal.rules.Place;
import dev.agentbridge.internal.rules.RuleSet;
import dev.agentbridge.model.BridgeException;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** What holds for the tasks in one directory: the top level, the configuration's longest match, and what the bridge remembers. Immutable. */
public final class WorkspaceSettings {
    /** Weakest first. */
    private final List<SettingsLayer> layers;

    private final Place place;
    private final Map<String, String> environment;

    WorkspaceSettings(
            Path workspace,
            List<SettingsLayer> configured,
            List<SettingsLayer> remembered,
            Map<String, String> environment) {
        Stream<SettingsLayer> longest = configured.stream()
                .filter(layer -> layer.directory().isPresent() && layer.holdsIn(workspace))
                .max(comparingInt(SettingsLayer::depth))
                .stream();
        // The sort keeps this order among equals, so that the owner's file beats what was remembered for the same
        // directory.
        this.layers = Stream.of(
                        remembered.stream().filter(layer -> layer.holdsIn(workspace)),
                        configured.stream().filter(layer -> layer.directory().isEmpty()),
                        longest)
                .flatMap(some -> some)
                .sorted(comparingInt(SettingsLayer::depth))
                .toList();
        this.place = Place.of(workspace);
        this.environment = environment;
    }

    public Optional<String> defaultAgent() {
        return strongest(SettingsLayer::defaultAgent).flatMap(SettingsLayer::defaultAgent);
    }

    public Optional<String> verify() {
        return strongest(SettingsLayer::verify)
                .flatMap(layer -> layer.verify().map(command -> fromBase(layer, command)));
    }

    public Optional<Integer> repair() {
        return strongest(SettingsLayer::repair).flatMap(SettingsLayer::repair).map(Long::intValue);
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
                                    .flatMap(path -> seenFrom(below, Platform.withSlashes(path)).stream())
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
                layers.stream().flatMap(layer -> layer.rules().stream()).toList(), environment);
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
}
