package dev.agentbridge.internal.config;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.agentbridge.internal.json.Json;
import dev.agentbridge.internal.os.Platform;
import dev.agentbridge.internal.permission.rules.RepositoryLayout;
import dev.agentbridge.internal.permission.rules.RuleEntry;
import dev.agentbridge.internal.store.Format;
import dev.agentbridge.internal.store.LoggedFile;
import dev.agentbridge.model.BridgeException;
import dev.agentbridge.model.Proposal;
import dev.agentbridge.model.Rule;
import dev.agentbridge.spi.TaskStore;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The rules and settings that the bridge keeps for the owner, in a file with the configuration's shape. Reading is thread-safe. A
 * caller that changes it holds the store's lock, and commits the change as {@link LoggedFile} describes.
 */
public final class RememberedFile {
    private static final String RULES = "rules";
    private static final String WORKSPACES = "workspaces";

    private record Parsed(String text, List<SettingsLayer> layers) {}

    private final Path file;
    private final LoggedFile stored;
    private final Map<String, String> environment;
    private volatile @Nullable Parsed lastValid;

    RememberedFile(Path file, Map<String, String> environment) {
        this.file = file;
        this.stored = new LoggedFile(file);
        this.environment = environment;
    }

    public void logIn(TaskStore store) {
        stored.logIn(store);
    }

    /** Throws if the file cannot be read, since running without it would drop the denies that it may hold. */
    List<SettingsLayer> current() {
        return read().layers();
    }

    /** The present content, or the last that was valid while the file is broken: a task must be able to end. */
    List<SettingsLayer> latestValid() {
        try {
            return current();
        } catch (BridgeException broken) {
            return Optional.ofNullable(lastValid).orElseThrow(() -> broken).layers();
        }
    }

    /** Adds rules, each in place of any with the same effect and pattern in that workspace. */
    public void add(Optional<Path> workspace, List<Rule> rules, String source, Consumer<String> commit) {
        edit(commit, root -> {
            ObjectNode layer = layer(root, workspace);
            rules.forEach(rule -> layer.withArrayProperty(RULES).removeIf(kept -> isSame(kept, rule)));
            append(layer, rules, source);
        });
    }

    public void remove(Optional<Path> workspace, Rule rule, Consumer<String> commit) {
        edit(commit, root -> layer(root, workspace).withArrayProperty(RULES).removeIf(kept -> isSame(kept, rule)));
    }

    /** Stores a proposal's settings and rules, in place of those of an earlier one. Rules from any other source stay. */
    public void store(Path workspace, Proposal proposal, String source, Consumer<String> commit) {
        edit(commit, root -> {
            // An earlier release stored a proposal under the worktree in which it was made.
            read().layers().stream()
                    .flatMap(earlier -> earlier.directory().stream())
                    .filter(directory -> Files.isDirectory(directory)
                            && RepositoryLayout.homeOf(directory).equals(workspace))
                    .map(directory -> layer(root, Optional.of(directory)))
                    .forEach(earlier -> earlier.remove(List.of("verify", "setup", "sandbox"))
                            .withArrayProperty(RULES)
                            .removeIf(rule ->
                                    Json.text(rule, SettingsLayer.SOURCE).equals(source)));
            ObjectNode layer = layer(root, Optional.of(workspace));
            proposal.verify().ifPresent(command -> layer.put("verify", command));
            if (!proposal.setup().isEmpty()) {
                layer.set("setup", Json.array(proposal.setup()));
            }
            if (proposal.sandbox().problem().isEmpty()) {
                layer.putObject("sandbox").put("enabled", true);
            }
            ArrayNode kept = layer.withArrayProperty(RULES);
            append(
                    layer,
                    proposal.rules().stream()
                            .filter(rule -> kept.valueStream().noneMatch(other -> isSame(other, rule)))
                            .toList(),
                    source);
        });
    }

    /** Removes the entry of a folder that is gone, and adds what it held to another workspace's, if one is named. That one's own settings stay. */
    public void move(Path gone, Optional<Path> workspace, Consumer<String> commit) {
        edit(commit, root -> {
            ObjectNode workspaces = root.withObjectProperty(WORKSPACES);
            if (Files.isDirectory(gone) || !(workspaces.remove(keyOf(gone, workspaces)) instanceof ObjectNode old)) {
                throw new BridgeException(
                        BridgeException.Code.INVALID_REQUEST,
                        gone
                                + " still exists, or nothing is remembered for it; name a folder that a warning calls gone");
            }
            if (workspace.isPresent()) {
                ObjectNode layer = layer(root, workspace);
                layer.withArrayProperty(RULES).addAll(old.withArrayProperty(RULES));
                old.properties().forEach(setting -> layer.putIfAbsent(setting.getKey(), setting.getValue()));
            }
        });
    }

    private Parsed read() {
        String now = stored.read().orElse(ConfigDocument.NO_SETTINGS);
        Parsed known = lastValid;
        if (known == null || !known.text().equals(now)) {
            ConfigDocument document = open(now);
            Section root = new Section(document, document.root(), List.of());
            List<SettingsLayer> layers = Stream.concat(
                            Stream.of(SettingsLayer.read(root, Optional.empty(), true, environment)),
                            SettingsLayer.readWorkspaces(root.section(WORKSPACES), true, environment).values().stream())
                    .toList();
            if (document.hasProblems()) {
                throw document.failure();
            }
            known = new Parsed(now, layers);
            lastValid = known;
        }
        return known;
    }

    /** Changes the tree and not the layers, so that what a later version added is written back. */
    private void edit(Consumer<String> commit, Consumer<ObjectNode> change) {
        ObjectNode root = open(read().text()).root();
        root.put("format", Format.CURRENT);
        change.accept(root);
        stored.replace(root, commit);
    }

    private ObjectNode layer(ObjectNode root, Optional<Path> workspace) {
        ObjectNode workspaces = root.withObjectProperty(WORKSPACES);
        return workspace
                .map(directory -> workspaces.withObjectProperty(keyOf(directory, workspaces)))
                .orElse(root);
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
