package dev.agentbridge.internal.config;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.agentbridge.internal.json.Json;
import dev.agentbridge.internal.os.Disk;
import dev.agentbridge.internal.os.Platform;
import dev.agentbridge.internal.rules.RuleEntry;
import dev.agentbridge.internal.store.Format;
import dev.agentbridge.model.BridgeException;
import dev.agentbridge.model.Proposal;
import dev.agentbridge.model.Rule;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Stream;

/**
 * The rules and settings that the bridge keeps for the owner, in a file with the configuration's shape. Reading is thread-safe. A
 * caller that changes it holds the store's lock.
 */
public final class RememberedFile {
    private static final String RULES = "rules";

    private final Path file;
    private final Map<String, String> environment;
    private String text = "";
    private List<SettingsLayer> layers = List.of();

    RememberedFile(Path file, Map<String, String> environment) {
        this.file = file;
        this.environment = environment;
    }

    /** Throws if the file cannot be read, since running without it would drop the denies that it may hold. */
    synchronized List<SettingsLayer> current() {
        String now = Disk.read(file).orElse("");
        if (!now.equals(text)) {
            ConfigDocument document = open(now);
            Section root = new Section(document, document.root(), List.of());
            List<SettingsLayer> read = Stream.concat(
                            Stream.of(SettingsLayer.read(root, Optional.empty(), true, environment)),
                            SettingsLayer.readWorkspaces(root.section("workspaces"), true, environment)
                                    .values()
                                    .stream())
                    .toList();
            if (document.hasProblems()) {
                throw document.failure();
            }
            layers = read;
            text = now;
        }
        return layers;
    }

    /** The present content, or the last that was valid while the file is broken: a task must be able to end. */
    synchronized List<SettingsLayer> latestValid() {
        try {
            return current();
        } catch (BridgeException broken) {
            if (text.isEmpty()) {
                throw broken;
            }
            return layers;
        }
    }

    /** Adds rules, each in place of any with the same effect and pattern in that workspace. */
    public void add(Optional<Path> workspace, List<Rule> rules, String source) {
        edit(workspace, layer -> {
            rules.forEach(rule -> layer.withArrayProperty(RULES).removeIf(stored -> isSame(stored, rule)));
            append(layer, rules, source);
        });
    }

    public void remove(Optional<Path> workspace, Rule rule) {
        edit(workspace, layer -> layer.withArrayProperty(RULES).removeIf(stored -> isSame(stored, rule)));
    }

    /** Stores a proposal's settings and rules, in place of those of an earlier one. Rules from any other source stay. */
    public void store(Proposal proposal, String source) {
        edit(Optional.of(proposal.workspace()), layer -> {
            layer.remove(List.of("verify", "setup", "sandbox"));
            proposal.verify().ifPresent(command -> layer.put("verify", command));
            if (!proposal.setup().isEmpty()) {
                layer.set("setup", Json.array(proposal.setup()));
            }
            if (proposal.sandbox().problem().isEmpty()) {
                layer.putObject("sandbox").put("enabled", true);
            }
            ArrayNode kept = layer.withArrayProperty(RULES)
                    .removeIf(stored -> Json.text(stored, SettingsLayer.SOURCE).equals(source));
            append(
                    layer,
                    proposal.rules().stream()
                            .filter(rule -> kept.valueStream().noneMatch(stored -> isSame(stored, rule)))
                            .toList(),
                    source);
        });
    }

    /** Changes the tree and not the layers, so that what a later version added is written back. */
    private void edit(Optional<Path> workspace, Consumer<ObjectNode> change) {
        current();
        ObjectNode root = open(Disk.read(file).orElse("")).root();
        root.put("format", root.path("format").asInt(Format.FIRST));
        ObjectNode workspaces = root.withObjectProperty("workspaces");
        change.accept(workspace
                .map(directory -> workspaces.withObjectProperty(keyOf(directory, workspaces)))
                .orElse(root));
        try {
            Disk.replace(Platform.real(file), Json.writeIndented(root) + "\n");
        } catch (IOException e) {
            throw Disk.failure("write", file, e);
        }
    }

    /** A directory may have moved, and left a link under the name that was stored. */
    private String keyOf(Path directory, ObjectNode workspaces) {
        return workspaces
                .propertyStream()
                .map(Map.Entry::getKey)
                .filter(key -> Platform.real(Platform.expand(key, environment)).equals(directory))
                .findFirst()
                .orElse(directory.toString());
    }

    private ConfigDocument open(String content) {
        ConfigDocument document = new ConfigDocument(file.toString(), content.getBytes(UTF_8));
        Format.requireReadable(file.toString(), document.root().path("format").asInt());
        return document;
    }

    private static void append(ObjectNode layer, List<Rule> rules, String source) {
        rules.forEach(
                rule -> layer.withArrayProperty(RULES).add(RuleEntry.write(rule).put(SettingsLayer.SOURCE, source)));
    }

    private static boolean isSame(JsonNode stored, Rule rule) {
        return Json.text(stored, rule.isDeny() ? "deny" : "allow")
                .equals(rule.pattern().toString());
    }
}
