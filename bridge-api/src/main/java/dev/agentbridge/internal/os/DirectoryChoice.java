package dev.agentbridge.internal.os;

import dev.agentbridge.model.Grant;
import dev.agentbridge.model.GrantOption;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** Chooses the {@code dir} grant that a refused write needs. */
public final class DirectoryChoice {
    private static final Set<String> SHARED_BY_MANY_TOOLS = Set.of(".cache", ".config", ".local", "share", "state");

    private DirectoryChoice() {}

    /** A {@code dir} option with no value, for which the owner names the directory. */
    public static GrantOption leftToOwner() {
        return GrantOption.of(new Grant(Grant.DIR, ""), "writing in a directory that you name");
    }

    /** The existing directory in which a write to this absolute path would have to be allowed. */
    public static Optional<GrantOption> forWriteTo(Path path, Path home) {
        return Stream.iterate(toolFolder(path, home), Objects::nonNull, Path::getParent)
                .filter(Files::isDirectory)
                .findFirst()
                .map(Platform::real)
                .map(real -> GrantOption.of(Grant.directory(real), "writing in " + real));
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
