package dev.agentbridge.isolation.sandbox;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.agentbridge.internal.os.Platform;
import dev.agentbridge.model.BridgeException;
import dev.agentbridge.model.Remedy;
import dev.agentbridge.spi.Supervision;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** A {@code bwrap} program that was seen to start a box on this machine. Immutable. */
record Bubblewrap(Path program, String version, boolean hasOverlays) {
    // Dropping the capabilities and closing /proc/sys matter when the owner is root.
    private static final List<String> ISOLATION = List.of(
            "--unshare-user",
            "--unshare-pid",
            "--unshare-net",
            "--unshare-ipc",
            "--unshare-uts",
            "--unshare-cgroup-try",
            "--die-with-parent",
            "--new-session",
            "--cap-drop",
            "ALL",
            "--proc",
            "/proc",
            "--ro-bind",
            "/proc/sys",
            "/proc/sys",
            "--dev",
            "/dev");

    private record Reply(int exitCode, String output) {}

    static Path find(Map<String, String> environment) {
        if (!Platform.OS.isLinux()) {
            throw unavailable(
                    "the sandbox needs Linux; use WSL2 or a Linux machine, or let rules allow the routine work");
        }
        return Platform.OS
                .findProgram("bwrap", environment)
                .orElseThrow(
                        () -> unavailable("bwrap was not found on PATH; install your system's bubblewrap package"));
    }

    /** Starts an empty box with the real flags, since only that shows whether the system allows one. */
    static Bubblewrap probe(Path program, Supervision supervision) {
        if (!Files.isExecutable(ForwarderCommand.JAVA)) {
            throw unavailable(
                    "the sandbox starts " + ForwarderCommand.JAVA + ", which this Java runtime lacks; use a full one");
        }
        Bubblewrap found = new Bubblewrap(
                program,
                run(List.of(program.toString(), "--version"), supervision).output(),
                true);
        if (found.startEmpty(supervision).exitCode() == 0) {
            return found;
        }
        found = new Bubblewrap(program, found.version, false);
        Reply reply = found.startEmpty(supervision);
        if (reply.exitCode() != 0) {
            throw unavailable("bubblewrap cannot start a sandbox here (" + reply.output() + "); "
                    + StartupFix.forThisSystem(reply.output()));
        }
        return found;
    }

    String description() {
        return hasOverlays ? version : version + " and no overlays";
    }

    List<String> command(Mounts mounts, Path directory, List<String> inside) {
        return Stream.of(
                        List.of(program.toString()),
                        ISOLATION,
                        mounts.arguments(),
                        List.of("--chdir", directory.toString(), "--"),
                        inside)
                .flatMap(List::stream)
                .toList();
    }

    private Reply startEmpty(Supervision supervision) {
        Mounts mounts = new Mounts();
        ToolChains.addSystem(mounts);
        if (hasOverlays) {
            mounts.overlay(Path.of("/cache"), Platform.real(ForwarderCommand.JAVA.resolveSibling("")));
        }
        return run(command(mounts, Path.of("/"), List.of("/bin/sh", "-c", ":")), supervision);
    }

    private static Reply run(List<String> command, Supervision supervision) {
        ByteArrayOutputStream output = new ByteArrayOutputStream();
        try {
            int exitCode = supervision.run("bwrap", command, Map.of(), Path.of("/"), new byte[0], output, output);
            return new Reply(exitCode, output.toString(UTF_8).strip().replaceAll("\\s+", " "));
        } catch (IOException e) {
            throw unavailable("cannot run " + command.get(0) + ": " + e.getMessage() + "; install bubblewrap again");
        }
    }

    private static BridgeException unavailable(String message) {
        return new BridgeException(BridgeException.Code.SANDBOX_UNAVAILABLE, message, Remedy.RUN_WITHOUT_SANDBOX);
    }
}
