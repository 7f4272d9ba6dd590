package dev.agentbridge.agents.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import dev.agentbridge.model.BridgeException;
import dev.agentbridge.spi.AgentContext;
import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** Finds and reads an agent's own files. */
public final class AgentFiles {
    private AgentFiles() {}

    /** The folder that a variable names, or else its usual place in the home. */
    public static Path folder(AgentContext agent, String variable, String inHome) {
        return agent.home().resolve(agent.environment().getOrDefault(variable, inHome));
    }

    /** A file's text, which is empty if there is no such file. An unreadable one throws, since it may hold a deny. */
    public static String read(Path file) {
        try {
            return Files.exists(file) ? readStart(file, Integer.MAX_VALUE) : "";
        } catch (IOException e) {
            throw unreadable(file, e);
        }
    }

    /** A file of settings in JSON, as people write it. A missing node if there is none, or if it is not JSON. */
    public static JsonNode readSettings(Path file) {
        return Json.readLenient(read(file).replace("\uFEFF", ""));
    }

    /** The text of a file's first bytes. An interrupt does not stop this, so a canceled run can still be reviewed. */
    public static String readStart(Path file, int bytes) throws IOException {
        try (InputStream in = new FileInputStream(file.toFile())) {
            return new String(in.readNBytes(bytes), UTF_8);
        }
    }

    /** The names in a folder, or none if there is no such folder. */
    public static List<String> names(Path folder) {
        String[] names = Files.exists(folder) ? folder.toFile().list() : new String[0];
        if (names == null) {
            throw unreadable(folder, new IOException("it cannot be listed"));
        }
        return List.of(names);
    }

    /** A path with forward slashes, as agents' rules write it. */
    public static String withSlashes(Path path) {
        return path.toString().replace(File.separatorChar, '/');
    }

    private static BridgeException unreadable(Path path, IOException cause) {
        return new BridgeException(
                BridgeException.Code.STORAGE,
                "cannot read " + path + ": " + cause.getMessage() + "; check the path and its permissions",
                cause);
    }
}
