package dev.agentbridge.spi;

import dev.agentbridge.internal.os.DirectoryChoice;
import dev.agentbridge.model.GrantOption;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.Optional;

/** The {@code dir} grants that an adapter can offer for a refused write, chosen as the sandbox chooses its own. Thread-safe. */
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

    /** An option with no value, for which the owner names the directory. */
    public static GrantOption leftToOwner() {
        return DirectoryChoice.leftToOwner();
    }
}
