package dev.agentbridge.internal.config;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.agentbridge.internal.os.Platform;
import dev.agentbridge.internal.permission.rules.RuleEntry;
import dev.agentbridge.internal.store.StateDirectory;
import dev.agentbridge.model.BridgeException;
import dev.agentbridge.model.Profile;
import dev.agentbridge.model.Rule;
import dev.agentbridge.spi.AgentDescriptor;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The configuration as it is now: the file is read again each time, so that a change reaches queued tasks. Thread-safe. */
public final class ConfigSource {
    private static final int LARGEST_FILE = 1 << 20;
    private static final Path NULL_DEVICE = Path.of("/dev/null");

    private static final byte[] NO_FILE = ConfigDocument.NO_SETTINGS.getBytes(UTF_8);

    private final Path file;
    private final boolean required;
    private final List<Profile> profiles;
    private final List<Rule> rules;
    private final RememberedFile remembered;
    private final ValidatedBefore validatedBefore;
    private final @Nullable Integer maxParallel;
    private final Map<String, AgentDescriptor> types;
    private final Map<String, String> environment;
    private byte[] content = new byte[0];
    private @Nullable Config config;
    // Read outside the monitor, since reading the remembered file may take the store's lock.
    private volatile List<SettingsLayer> layers = List.of();

    /** The profiles, and the bound if there is one, take the place of the file's. The rules add to its own. */
    public ConfigSource(
            Path file,
            boolean required,
            StateDirectory state,
            List<Profile> profiles,
            List<Rule> rules,
            @Nullable Integer maxParallel,
            Map<String, AgentDescriptor> types,
            Map<String, String> environment) {
        this.file = file;
        this.required = required;
        this.profiles = List.copyOf(profiles);
        this.rules = List.copyOf(rules);
        this.remembered = new RememberedFile(state.remembered(), environment);
        this.validatedBefore = new ValidatedBefore(state);
        this.maxParallel = maxParallel;
        this.types = types;
        this.environment = environment;
    }

    public Path file() {
        return file;
    }

    public synchronized Config current() {
        byte[] now = read();
        if (config == null || !Arrays.equals(now, content)) {
            ConfigDocument document = document(now);
            ConfigReader reader = new ConfigReader(document, types, environment);
            if (document.hasProblems() || !validatedBefore.has(document.root())) {
                reader.validate();
                validatedBefore.note(document.root());
            }
            config = reader.config();
            layers = reader.layers();
            content = now;
        }
        return config;
    }

    /** The present configuration, or the last valid one while the file is broken: a task must be able to end. */
    public synchronized Config latestValid() {
        try {
            return current();
        } catch (BridgeException broken) {
            if (config == null) {
                throw broken;
            }
            return config;
        }
    }

    /** What holds now for a directory, which is given by its real path. */
    public WorkspaceSettings currentFor(Path workspace) {
        current();
        return new WorkspaceSettings(workspace, layers, remembered.current(), environment);
    }

    /** Like {@link #currentFor}, with the last valid content of a file that is broken. */
    public WorkspaceSettings latestValidFor(Path workspace) {
        latestValid();
        return new WorkspaceSettings(workspace, layers, remembered.latestValid(), environment);
    }

    /** The rules of every workspace. */
    public List<RuleEntry> allRules() {
        current();
        return Stream.concat(layers.stream(), remembered.current().stream())
                .flatMap(layer -> layer.rules().stream())
                .toList();
    }

    public RememberedFile remembered() {
        return remembered;
    }

    /** Checks syntax, keys and types. The validator, which is slow to load, runs only to complete a list of problems. */
    public void checkShape() {
        byte[] now = read();
        if (!Arrays.equals(now, NO_FILE) || !profiles.isEmpty() || !rules.isEmpty()) {
            ConfigDocument document = document(now);
            ConfigReader reader = new ConfigReader(document, types, environment);
            if (document.hasProblems()) {
                reader.validate();
            }
        }
    }

    private ConfigDocument document(byte[] bytes) {
        ConfigDocument document =
                new ConfigDocument(Arrays.equals(bytes, NO_FILE) ? "the configuration" : file.toString(), bytes);
        ObjectNode root = document.root();
        if (!root.hasNonNull("agents")) {
            root.putObject("agents");
        }
        if (root.get("agents") instanceof ObjectNode agents) {
            profiles.forEach(profile -> agents.set(profile.name(), ProfileJson.write(profile)));
        }
        if (!root.hasNonNull("rules")) {
            root.putArray("rules");
        }
        if (root.get("rules") instanceof ArrayNode configured) {
            rules.forEach(rule -> configured.add(RuleEntry.write(rule)));
        }
        if (maxParallel != null) {
            root.put("max_parallel", maxParallel);
        }
        return document;
    }

    private byte[] read() {
        // A link that leads nowhere stands for settings that cannot be read.
        if ((!required && !Files.exists(file, LinkOption.NOFOLLOW_LINKS))
                || Platform.real(file).equals(NULL_DEVICE)) {
            return NO_FILE;
        }
        // Opening a pipe can wait for ever, and it could not be read a second time.
        if (Files.exists(file) && !Files.isRegularFile(file)) {
            throw new BridgeException(
                    BridgeException.Code.INVALID_CONFIG,
                    "cannot read the configuration " + file + ", which is not a regular file; check the path");
        }
        try (InputStream in = new FileInputStream(file.toFile())) {
            byte[] bytes = in.readNBytes(LARGEST_FILE + 1);
            if (bytes.length > LARGEST_FILE) {
                throw new BridgeException(
                        BridgeException.Code.INVALID_CONFIG,
                        file + " is past the limit of " + (LARGEST_FILE >> 20)
                                + " MiB on a configuration; check the path, or shorten it");
            }
            return bytes;
        } catch (IOException e) {
            throw new BridgeException(
                    BridgeException.Code.INVALID_CONFIG,
                    "cannot read the configuration " + e.getMessage() + "; check the path",
                    e);
        }
    }
}
