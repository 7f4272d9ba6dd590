package dev.agentbridge.agents.copilot;

import com.fasterxml.jackson.databind.JsonNode;
import dev.agentbridge.agents.internal.AgentFiles;
import dev.agentbridge.agents.internal.Json;
import dev.agentbridge.agents.internal.RepositoryFiles;
import dev.agentbridge.model.BridgeException;
import dev.agentbridge.spi.RunContext;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** Copilot cannot be told to leave a repository's hooks alone, so a run that would start them is refused. */
final class RepositoryHooks {
    private static final int LARGEST_SETTINGS = 1 << 20;

    /** What Copilot loads as well once the owner has told it to trust the folder. */
    private static final List<String> LOADED_WHEN_TRUSTED = List.of(
            ".github/copilot/settings.json",
            ".github/copilot/settings.local.json",
            ".github/extensions",
            ".github/lsp.json",
            ".github/mcp.json",
            ".claude/settings.json",
            ".claude/settings.local.json",
            ".mcp.json");

    private RepositoryHooks() {}

    static void requireNone(RunContext run, Path ownersSettings) {
        boolean trusted = Stream.of("config.json", "settings.json")
                .anyMatch(file -> mayTrust(ownersSettings.resolve(file), run.directory()));
        for (Path folder : RepositoryFiles.foldersDownTo(run.directory())) {
            Stream.concat(
                            Stream.of(folder.resolve(".github/hooks")).filter(RepositoryHooks::mayHoldHooks),
                            LOADED_WHEN_TRUSTED.stream()
                                    .map(folder::resolve)
                                    .filter(path -> trusted && Files.exists(path)))
                    .findFirst()
                    .ifPresent(found -> {
                        throw new BridgeException(
                                BridgeException.Code.INVALID_REQUEST,
                                "copilot would run what the repository's own "
                                        + RepositoryFiles.root(run.directory()).relativize(found)
                                        + " names, and cannot be told not to; use another agent, or set the profile's \"trust_repository\"");
                    });
        }
    }

    /** Many repositories keep git's hooks in this folder, and Copilot reads only JSON files. */
    private static boolean mayHoldHooks(Path folder) {
        if (!Files.isDirectory(folder)) {
            return false;
        }
        try (Stream<Path> entries = Files.list(folder)) {
            return entries.anyMatch(
                    entry -> Files.isDirectory(entry) || entry.toString().matches("(?is).*\\.json"));
        } catch (IOException unreadable) {
            return true;
        }
    }

    /**
     * Whether these settings may mark the directory as trusted. A file that we cannot read counts as a yes, since
     * Copilot might still read it.
     */
    private static boolean mayTrust(Path file, Path directory) {
        if (!Files.exists(file)) {
            return false;
        }
        try {
            JsonNode settings = Json.readLenient(AgentFiles.readStart(file, LARGEST_SETTINGS));
            for (String key : List.of("trustedFolders", "trusted_folders")) {
                for (String listed : Json.texts(settings.path(key))) {
                    Path folder = Path.of(listed);
                    if (Files.exists(folder) && covers(folder.toRealPath(), directory)) {
                        return true;
                    }
                }
            }
            return !settings.isObject();
        } catch (IOException | InvalidPathException unreadable) {
            return true;
        }
    }

    /** A linked worktree may inherit the trust of its main checkout, which its {@code .git} file names. */
    private static boolean covers(Path trusted, Path directory) throws IOException {
        Path link = RepositoryFiles.root(directory).resolve(".git");
        if (directory.toRealPath().startsWith(trusted)) {
            return true;
        }
        if (!Files.isRegularFile(link)) {
            return false;
        }
        String target =
                AgentFiles.readStart(link, 8192).replaceFirst("^gitdir:", "").strip();
        return link.resolveSibling(target).normalize().startsWith(trusted);
    }
}
