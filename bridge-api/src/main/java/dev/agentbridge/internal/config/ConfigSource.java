package dev.agentbridge.internal.config;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.agentbridge.internal.os.Platform;
import dev.agentbridge.model.BridgeException;
import dev.agentbridge.model.Profile;
import dev.agentbridge.spi.AgentDescriptor;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The configuration as it is now: the file is read again each time, so that a change reaches queued tasks. Thread-safe. */
public final class ConfigSource {
    private static final int LARGEST_FILE = 1 << 20;
    private static final Path NULL_DEVICE = Path.of("/dev/null");

    private final Path file;
    private final boolean required;
    private final List<Profile> profiles;
    private final @Nullable Integer maxParallel;
    private final Map<String, AgentDescriptor> types;
    private final Map<String, String> environment;
    private byte[] content = new byte[0];
    private @Nullable Config config;

    /** The profiles, and the bound if there is one, take the place of the file's. */
    public ConfigSource(
            Path file,
            boolean required,
            List<Profile> profiles,
            @Nullable Integer maxParallel,
            Map<String, AgentDescriptor> types,
            Map<String, String> environment) {
        this.file = file;
        this.required = required;
        this.profiles = List.copyOf(profiles);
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
            config = new ConfigReader(document(now), types, environment).validated();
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

    /** Checks syntax, keys and types. The validator, which is slow to load, runs only to complete a list of problems. */
    public void checkShape() {
        byte[] now = read();
        if (now.length > 0 || !profiles.isEmpty()) {
            ConfigDocument document = document(now);
            ConfigReader reader = new ConfigReader(document, types, environment);
            if (document.hasProblems()) {
                reader.validated();
            }
        }
    }

    private ConfigDocument document(byte[] bytes) {
        ConfigDocument document = new ConfigDocument(bytes.length == 0 ? "the configuration" : file.toString(), bytes);
        ObjectNode root = document.root();
        if (!root.hasNonNull("agents")) {
            root.putObject("agents");
        }
        if (root.get("agents") instanceof ObjectNode agents) {
            profiles.forEach(profile -> agents.set(profile.name(), ProfileJson.write(profile)));
        }
        if (maxParallel != null) {
            root.put("max_parallel", maxParallel);
        }
        return document;
    }

    private byte[] read() {
        if (!required && !Files.exists(file)) {
            return new byte[0];
        }
        // Opening a pipe can wait for ever, and it could not be read a second time.
        if (Files.exists(file)
                && !Files.isRegularFile(file)
                && !Platform.real(file).equals(NULL_DEVICE)) {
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
