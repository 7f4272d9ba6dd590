package dev.agentbridge.isolation.sandbox;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.agentbridge.internal.os.Disk;
import dev.agentbridge.spi.SandboxProvider;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/** Starts the {@link PortForwarder} inside a box, and then the box's own command. */
final class ForwarderCommand {
    static final Path JAVA = Path.of(System.getProperty("java.home"), "bin", "java");

    private static final Path INSIDE = Path.of("/run/agent-bridge/forwarder");
    private static final String SOCKET = "gate";
    private static final int FIRST_UNPRIVILEGED_PORT = 1024;

    /** The box ends with this script. So when the command has been asked to stop, the script waits for its children, which were asked too. */
    private static final String SCRIPT = """
java=$1 folder=$2 ports=$3
shift 3
(
  unset JAVA_TOOL_OPTIONS JDK_JAVA_OPTIONS _JAVA_OPTIONS
  "$java" -Xmx32m -Xss256k -XX:+UseSerialGC -XX:TieredStopAtLevel=1 -XX:-UsePerfData -Xlog:disable \\
    -cp "$folder" dev.agentbridge.isolation.sandbox.PortForwarder "$folder/gate" $ports </dev/null &
) | read -r ready || { echo "the sandbox's network did not start" >&2; exit 125; }
stopping=
trap stopping=yes TERM
"$@"
status=$?
if [ -n "$stopping" ] || [ $status = 143 ]; then
  while kill -0 -1 2>/dev/null; do sleep 0.05; done 2>/dev/null
fi
exit $status
""";

    private final Path folder;
    private final String ports;

    ForwarderCommand(SandboxProvider.Context context, Mounts mounts, Set<Integer> exits) throws IOException {
        folder = context.scratch().resolve("forwarder");
        Path file = folder.resolve(PortForwarder.class.getName().replace('.', '/') + ".class");
        Disk.directory(Disk.parent(file));
        try (InputStream bytes = requireNonNull(PortForwarder.class.getResourceAsStream("PortForwarder.class"))) {
            Files.copy(bytes, file);
        }
        mounts.replaceReadOnly(INSIDE, folder);
        context.ports().stream()
                .filter(port -> port < FIRST_UNPRIVILEGED_PORT)
                .forEach(port -> context.warn(
                        "the loopback port " + port + " cannot be forwarded into the sandbox; use one from 1024 on"));
        ports = exits.stream()
                .filter(port -> port >= FIRST_UNPRIVILEGED_PORT)
                .distinct()
                .map(String::valueOf)
                .collect(joining(" "));
    }

    /** Where the forwarder's connections arrive outside. */
    Path socket() {
        return folder.resolve(SOCKET);
    }

    List<String> before(List<String> command, Map<String, String> environment) {
        // A shell drops the variables whose names are no identifiers, such as npm's for a scope's registry.
        List<String> dropped = environment.entrySet().stream()
                .filter(variable -> !variable.getKey().matches("[A-Za-z_]\\w*"))
                .map(variable -> variable.getKey() + "=" + variable.getValue())
                .toList();
        return Stream.of(
                        List.of("/bin/sh", "-c", SCRIPT, "sandbox", JAVA.toString(), INSIDE.toString(), ports),
                        dropped.isEmpty() ? dropped : List.of("/usr/bin/env", "--"),
                        dropped,
                        command)
                .flatMap(List::stream)
                .toList();
    }
}
