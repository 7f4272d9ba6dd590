package dev.agentbridge.agents.opencode;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import dev.agentbridge.agents.internal.Json;
import dev.agentbridge.agents.internal.RepositoryFiles;
import dev.agentbridge.model.BridgeException;
import dev.agentbridge.spi.RunContext;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;

/** opencode 1.x runs a repository's plugins whatever it is told, so the only way to keep them out is not to start it. */
final class RepositoryPlugins {
    private static final int LARGEST_SETTINGS = 1 << 20;

    private RepositoryPlugins() {}

    static void requireNone(RunContext run) {
        Path root = RepositoryFiles.root(run.directory());
        // In the home directory these files are the owner's own.
        RepositoryFiles.foldersDownTo(run.directory()).stream()
                .filter(folder -> !folder.equals(run.home()))
                .flatMap(RepositoryPlugins::in)
                .findFirst()
                .ifPresent(found -> {
                    throw new BridgeException(
                            BridgeException.Code.INVALID_REQUEST,
                            "opencode 1.x would run the repository's own plugins (" + root.relativize(found)
                                    + "), and cannot be told not to; use opencode 2, or set the profile's \"trust_repository\"");
                });
    }

    private static Stream<Path> in(Path folder) {
        Stream<Path> scripts = Stream.of(".opencode/plugin", ".opencode/plugins")
                .map(folder::resolve)
                .filter(Files::exists);
        Stream<Path> settings = Stream.of(
                        "opencode.json", "opencode.jsonc", ".opencode/opencode.json", ".opencode/opencode.jsonc")
                .map(folder::resolve)
                .filter(Files::isRegularFile);
        return Stream.concat(scripts, settings.filter(RepositoryPlugins::mayListPlugins));
    }

    /**
     * Whether this settings file may list plugins. A file that we cannot read counts as a yes, since opencode might
     * still read it.
     */
    private static boolean mayListPlugins(Path file) {
        try (InputStream in = Files.newInputStream(file)) {
            String text = new String(in.readNBytes(LARGEST_SETTINGS), UTF_8).replace("\uFEFF", "");
            JsonNode settings = text.isBlank() ? Json.object() : Json.readLenient(text);
            return in.read() >= 0
                    || !settings.isObject()
                    || !settings.path("plugin").isEmpty()
                    || !settings.path("plugins").isEmpty();
        } catch (IOException unreadable) {
            return true;
        }
    }
}
