package dev.agentbridge.internal.process;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.agentbridge.internal.os.Platform;
import dev.agentbridge.internal.os.ProcessTable;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.URISyntaxException;
import java.nio.file.Path;
import java.security.CodeSource;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** The {@link Watchdog} of a system without {@code /proc}: a second JVM, which has only this module on its class path. */
final class WatchdogProgram {
    private WatchdogProgram() {}

    /** The command up to the marker. Empty if this module is in no plain jar or directory, as in a nested jar. */
    static Optional<List<String>> command() {
        CodeSource source = WatchdogProgram.class.getProtectionDomain().getCodeSource();
        Path java = Path.of(System.getProperty("java.home"), "bin", "java");
        try {
            if (source == null
                    || source.getLocation() == null
                    || !source.getLocation().getProtocol().equals("file")) {
                return Optional.empty();
            }
            String classes = Path.of(source.getLocation().toURI()).toString();
            return Platform.OS
                    .findProgram(java.toString(), Map.of())
                    .map(program -> List.of(
                            program.toString(),
                            "-Xmx64m",
                            "-XX:+UseSerialGC",
                            "-XX:TieredStopAtLevel=1",
                            "-XX:-UsePerfData",
                            "-Dos.name=" + System.getProperty("os.name"),
                            "-cp",
                            classes,
                            WatchdogProgram.class.getName()));
        } catch (URISyntaxException unusable) {
            return Optional.empty();
        }
    }

    /** Takes the marker, and reads lines of the form {@code add|remove pid identity} until its input ends. */
    public static void main(String[] arguments) throws IOException {
        ProcessTable.Search search = Platform.OS.processes().search(arguments[0], pid -> false);
        BufferedReader in = new BufferedReader(new InputStreamReader(System.in, UTF_8));
        try {
            for (String line = in.readLine(); line != null; line = in.readLine()) {
                String identity = line.substring(line.lastIndexOf(' ') + 1);
                if (line.startsWith("add")) {
                    search.addKnown(identity);
                } else {
                    search.forget(identity);
                }
            }
        } finally {
            ProcessTree.stop(search::findLiving);
        }
    }
}
