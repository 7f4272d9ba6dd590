package dev.agentbridge.agents.internal;

import dev.agentbridge.model.Grant;
import dev.agentbridge.model.GrantOption;
import dev.agentbridge.spi.RunContext;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** Turns a refused path into a {@code dir} grant. */
public final class DirectoryGrants {
    private static final Set<String> SHARED_BY_MANY_TOOLS = Set.of(".cache", ".config", ".local", "share", "state");

    private DirectoryGrants() {}

    /** A {@code dir} option with no value, for which the owner names the directory. */
    public static GrantOption chosenByOwner() {
        return GrantOption.of(new Grant(Grant.DIR, ""), "writing in a directory that you name");
    }

    /** The directory in which a write to this path would have to be allowed, unless that is in the working directory. */
    public static Optional<GrantOption> forRefusedPath(String refusedPath, RunContext run) {
        try {
            Path path = run.directory().resolve(refusedPath).normalize();
            Optional<Path> existing = Stream.iterate(toolFolder(path, run.home()), Objects::nonNull, Path::getParent)
                    .filter(Files::isDirectory)
                    .findFirst();
            if (existing.isEmpty() || path.startsWith(run.directory())) {
                return Optional.empty();
            }
            Path real = existing.get().toRealPath();
            return Optional.of(GrantOption.of(Grant.directory(real), "writing in " + real));
        } catch (IOException | InvalidPathException unusable) {
            return Optional.empty();
        }
    }

    /**
     * Widens a path under a dot-folder of the home directory to that tool's folder. A build that was refused one file
     * under {@code ~/.m2} needs all of it, or the owner would have to approve one folder after another.
     */
    private static Path toolFolder(Path path, Path home) {
        if (!path.startsWith(home) || !home.relativize(path).toString().startsWith(".")) {
            return path;
        }
        Path folder = home;
        for (Path name : home.relativize(path)) {
            folder = folder.resolve(name);
            if (!SHARED_BY_MANY_TOOLS.contains(name.toString())) {
                break;
            }
        }
        return folder;
    }
}
