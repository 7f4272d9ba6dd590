package dev.agentbridge.cli.mcp;

import static java.util.stream.Collectors.joining;

import dev.agentbridge.model.BridgeException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/** The directories that the server was started with. Immutable. */
final class AllowedWorkspaces {
    private final List<Path> roots;

    AllowedWorkspaces(List<String> directories) {
        if (directories.isEmpty()) {
            throw new BridgeException(
                    BridgeException.Code.INVALID_REQUEST,
                    "name the directories in which tasks may work, as in: agent-bridge-mcp ~/project");
        }
        roots = directories.stream()
                .map(directory -> real(Path.of(""), directory)
                        .orElseThrow(() -> new BridgeException(
                                BridgeException.Code.INVALID_REQUEST,
                                directory + " is not a directory; check the path")))
                .toList();
    }

    /** The real path of a directory in one of the roots. The answer does not tell what exists outside them. */
    Path resolve(String directory) {
        return real(roots.get(0), directory)
                .filter(path -> roots.stream().anyMatch(path::startsWith))
                .orElseThrow(() -> new BridgeException(
                        BridgeException.Code.WORKSPACE_NOT_ALLOWED, "the workspace must be a directory in " + this));
    }

    @Override
    public String toString() {
        return roots.stream().map(Path::toString).collect(joining(" or "));
    }

    private static Optional<Path> real(Path base, String directory) {
        try {
            return Optional.of(base.resolve(directory).toRealPath()).filter(Files::isDirectory);
        } catch (IOException | InvalidPathException e) {
            return Optional.empty();
        }
    }
}
