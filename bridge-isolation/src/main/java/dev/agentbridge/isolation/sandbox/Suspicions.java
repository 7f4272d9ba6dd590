package dev.agentbridge.isolation.sandbox;

import dev.agentbridge.internal.os.Platform;
import dev.agentbridge.spi.SandboxProvider;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.regex.Pattern;

/** Decides whether a complaint about a path was caused by the box, and reports it if so. Thread-safe. */
final class Suspicions {
    private static final int MOST_REPORTED = 50;
    private static final int MOST_EXAMINED = 5000;
    private static final Pattern OF_THE_SYSTEM = Pattern.compile("/(proc|sys|dev|run)(/.*)?");

    private final SandboxProvider.Context context;
    private final Mounts mounts;
    private final Path home;
    private final Set<String> examined = new HashSet<>();
    private int reported;

    /** The mounts must not change any more. */
    Suspicions(SandboxProvider.Context context, Mounts mounts, Path home) {
        this.context = context;
        this.mounts = mounts;
        this.home = home;
    }

    synchronized boolean wantsMore() {
        return reported < MOST_REPORTED && examined.size() < MOST_EXAMINED;
    }

    synchronized void readOnly(String written) {
        fresh("read-only", written)
                .filter(path -> !mounts.isWritable(path))
                .ifPresent(path -> report(path, context::suspectWrite));
    }

    /** A path is missing for good reason far more often than not, so it counts only if the same step could have worked outside. */
    synchronized void missing(String written, boolean isWrite) {
        fresh("missing " + isWrite, written).filter(path -> !mounts.shows(path)).ifPresent(path -> {
            if (isWrite && path.getParent() != null && Files.isDirectory(path.getParent())) {
                report(path, context::suspectWrite);
            } else if (Files.exists(path)) {
                report(path, context::suspectRead);
            }
        });
    }

    private Optional<Path> fresh(String complaint, String written) {
        if (!examined.add(complaint + written) || !Platform.OS.canEncode(written)) {
            return Optional.empty();
        }
        try {
            Path path = written.startsWith("~/")
                    ? home.resolve(written.substring(2))
                    : context.directory().resolve(written);
            return Optional.of(path.normalize())
                    .filter(found -> !OF_THE_SYSTEM.matcher(found.toString()).matches());
        } catch (InvalidPathException e) {
            return Optional.empty();
        }
    }

    private void report(Path path, Consumer<Path> as) {
        reported++;
        as.accept(path);
    }
}
