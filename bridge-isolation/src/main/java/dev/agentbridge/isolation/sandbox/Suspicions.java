package dev.agentbridge.isolation.sandbox;

import dev.agentbridge.internal.os.Disk;
import dev.agentbridge.internal.os.Platform;
import dev.agentbridge.spi.SandboxNeeds;
import dev.agentbridge.spi.SandboxProvider;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Decides whether a complaint was caused by the box, and reports it if so. Thread-safe. */
final class Suspicions {
    private static final int MOST_REPORTED = 50;
    private static final int MOST_EXAMINED = 5000;
    private static final Pattern OF_THE_SYSTEM = Pattern.compile("/(proc|sys|dev|run)(/.*)?");

    private static final Pattern LOOPBACK_PORT =
            Pattern.compile("(?:localhost|127\\.0\\.0\\.1|::1)\\b.{0,40}?(?::|port |-p ?|/)(\\d{2,5})\\b");
    private static final Pattern SOCKET = Pattern.compile("/[\\w./-]+\\.sock(?:et)?\\b|/[\\w./-]+/\\.s\\.PGSQL\\.\\d+");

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
        unreachable(written);
        fresh("missing " + isWrite, written).filter(path -> !mounts.shows(path)).ifPresent(path -> {
            if (isWrite && path.getParent() != null && Files.isDirectory(path.getParent())) {
                report(path, context::suspectWrite);
            } else if (Files.exists(path)) {
                report(path, context::suspectRead);
            }
        });
    }

    /** Looks in a line for a port or a socket on which something listens outside. */
    synchronized void unreachable(String line) {
        if (!examined.add("unreachable" + line)) {
            return;
        }
        LOOPBACK_PORT
                .matcher(line)
                .results()
                .map(found -> Integer.parseInt(found.group(1)))
                .filter(port -> !context.ports().contains(port) && isListenedOn(port))
                .forEach(port -> context.suspectLack("the service on the loopback port " + port
                        + " is out of the sandbox's reach; list that port in sandbox.ports"));
        SOCKET.matcher(line)
                .results()
                .map(found -> Path.of(found.group()))
                .filter(socket -> Files.exists(socket) && !mounts.shows(socket))
                .forEach(
                        socket -> context.suspectLack(
                                "the socket " + socket
                                        + " is out of the sandbox's reach; use a port in sandbox.ports instead, or turn the sandbox off"));
    }

    /** An agent's output may quote such a complaint from any file, so only a command's counts. */
    synchronized void commandLacks(String causeAndCure) {
        if (context.needs().equals(SandboxNeeds.NONE)) {
            context.suspectLack(causeAndCure);
        }
    }

    /** The kernel's tables say so, and a trial connection could disturb the service. */
    private static boolean isListenedOn(int port) {
        Pattern listening = Pattern.compile(String.format(":%04X 0+:0000 0A ", port));
        return Stream.of("tcp", "tcp6")
                .flatMap(table -> Disk.read(Path.of("/proc/net", table)).stream())
                .anyMatch(table -> listening.matcher(table).find());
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
