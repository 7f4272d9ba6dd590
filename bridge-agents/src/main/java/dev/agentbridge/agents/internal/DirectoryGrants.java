package dev.agentbridge.agents.internal;

import dev.agentbridge.internal.os.DirectoryChoice;
import dev.agentbridge.model.GrantOption;
import dev.agentbridge.spi.RunContext;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.Optional;

/** Turns a path, as an agent names it, into a {@code dir} grant. */
public final class DirectoryGrants {
    private DirectoryGrants() {}

    /** The directory in which a write to this path would have to be allowed, unless that is in the working directory. */
    public static Optional<GrantOption> forRefusedPath(String refusedPath, RunContext run) {
        try {
            Path path = run.directory().resolve(refusedPath).normalize();
            return path.startsWith(run.directory()) ? Optional.empty() : DirectoryChoice.forWriteTo(path, run.home());
        } catch (InvalidPathException unusable) {
            return Optional.empty();
        }
    }
}
