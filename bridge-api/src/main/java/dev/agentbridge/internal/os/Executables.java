package dev.agentbridge.internal.os;

import dev.agentbridge.model.BridgeException;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Finds programs, in one way for probing and for launching. */
public final class Executables {
    private static final Pattern SHIM_TARGET = Pattern.compile("\"%(?:~dp0|dp0%)\\\\([^\"]+)\"\\s+%\\*");

    private final Map<String, String> environment;
    private final boolean windows;

    public Executables(Map<String, String> environment) {
        this(environment, Platform.WINDOWS);
    }

    Executables(Map<String, String> environment, boolean windows) {
        this.environment = windows ? new TreeMap<>(String.CASE_INSENSITIVE_ORDER) : new TreeMap<>();
        this.environment.putAll(environment);
        this.windows = windows;
    }

    /** The program with this name or path. Relative entries of {@code PATH} are skipped, since a repository could fill them. */
    public Optional<Path> find(String name) {
        if (name.contains("/") || (windows && name.contains("\\"))) {
            return withExtension(Platform.expand(name, environment).toAbsolutePath());
        }
        return Stream.of(environment.getOrDefault("PATH", "").split(windows ? ";" : ":", -1))
                .map(entry -> new File(windows ? entry.replace("\"", "") : entry))
                .filter(directory -> directory.isAbsolute() && directory.isDirectory())
                .flatMap(directory -> withExtension(directory.toPath().resolve(name)).stream())
                .findFirst();
    }

    /** The words that start a program. An npm shim is replaced by its target, since cmd.exe would reinterpret the arguments. */
    public List<String> command(Path program) {
        String name = program.toString().toLowerCase(Locale.ROOT);
        if (!windows || !(name.endsWith(".cmd") || name.endsWith(".bat"))) {
            return List.of(program.toString());
        }
        Matcher shim = SHIM_TARGET.matcher(Disk.read(program).orElse(""));
        if (!shim.find()) {
            throw unavailable(
                    program
                            + " is a batch file but not an npm shim; set the profile's \"executable\" to the program that it starts");
        }
        String target = program.resolveSibling(shim.group(1).replace('\\', '/')).toString();
        if (target.toLowerCase(Locale.ROOT).endsWith(".exe")) {
            return List.of(target);
        }
        Path node = withExtension(program.resolveSibling("node"))
                .or(() -> find("node"))
                .orElseThrow(() -> unavailable(program + " needs Node.js; put node on PATH"));
        return List.of(node.toString(), target);
    }

    private Optional<Path> withExtension(Path base) {
        if (!windows) {
            return Optional.of(base).filter(file -> Files.isRegularFile(file) && Files.isExecutable(file));
        }
        List<String> extensions = List.of(environment
                .getOrDefault("PATHEXT", ".COM;.EXE;.BAT;.CMD")
                .toLowerCase(Locale.ROOT)
                .split(";", -1));
        boolean hasOne = extensions.stream()
                .anyMatch(extension -> !extension.isEmpty()
                        && base.toString().toLowerCase(Locale.ROOT).endsWith(extension));
        return (hasOne
                        ? Stream.of(base)
                        : extensions.stream()
                                .filter(extension -> !extension.isEmpty())
                                .map(extension -> Path.of(base + extension)))
                .filter(Files::isRegularFile)
                .findFirst();
    }

    private static BridgeException unavailable(String message) {
        return new BridgeException(BridgeException.Code.AGENT_UNAVAILABLE, message);
    }
}
