package dev.agentbridge.internal.os;

import dev.agentbridge.model.BridgeException;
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

/** Windows, where a program's name has an extension and variables' names ignore case. */
final class Windows implements OperatingSystem {
    private static final Pattern NPM_SHIM_TARGET = Pattern.compile("\"%(?:~dp0|dp0%)\\\\([^\"]+)\"\\s+%\\*");

    @Override
    public boolean isPosix() {
        return false;
    }

    @Override
    public String homeVariable() {
        return "USERPROFILE";
    }

    @Override
    public boolean canEncode(String text) {
        return true;
    }

    @Override
    public Optional<Path> findProgram(String name, Map<String, String> environment) {
        Stream<Path> candidates = name.contains("/") || name.contains("\\")
                ? Stream.of(Platform.expand(name, environment).toAbsolutePath())
                : Platform.inDirectories(
                        Stream.of(variable(environment, "PATH", "")
                                .replace("\"", "")
                                .split(";", -1)),
                        name);
        return candidates
                .flatMap(base -> withExtension(base, environment).stream())
                .findFirst();
    }

    /** An npm shim is replaced by its target, since cmd.exe would reinterpret the arguments. */
    @Override
    public List<String> commandFor(Path program, Map<String, String> environment) {
        String name = program.toString().toLowerCase(Locale.ROOT);
        if (!name.endsWith(".cmd") && !name.endsWith(".bat")) {
            return List.of(program.toString());
        }
        Matcher shim = NPM_SHIM_TARGET.matcher(Disk.read(program).orElse(""));
        if (!shim.find()) {
            throw unavailable(
                    program
                            + " is a batch file but not an npm shim; set the profile's \"executable\" to the program that it starts");
        }
        String target = program.resolveSibling(shim.group(1).replace('\\', '/')).toString();
        if (target.toLowerCase(Locale.ROOT).endsWith(".exe")) {
            return List.of(target);
        }
        Path node = withExtension(program.resolveSibling("node"), environment)
                .or(() -> findProgram("node", environment))
                .orElseThrow(() -> unavailable(program + " needs Node.js; put node on PATH"));
        return List.of(node.toString(), target);
    }

    @Override
    public List<String> shellCommand(String command, Map<String, String> environment) {
        return List.of(
                findProgram("cmd", environment).map(Path::toString).orElse("cmd.exe"), "/d", "/s", "/c", command);
    }

    @Override
    public ProcessTable processes() {
        return new PortableProcessTable();
    }

    private static Optional<Path> withExtension(Path base, Map<String, String> environment) {
        List<String> extensions = Stream.of(variable(environment, "PATHEXT", ".COM;.EXE;.BAT;.CMD")
                        .toLowerCase(Locale.ROOT)
                        .split(";", -1))
                .filter(extension -> !extension.isEmpty())
                .toList();
        boolean hasOne = extensions.stream().anyMatch(base.toString().toLowerCase(Locale.ROOT)::endsWith);
        return (hasOne ? Stream.of(base) : extensions.stream().map(extension -> Path.of(base + extension)))
                .filter(Files::isRegularFile)
                .findFirst();
    }

    private static String variable(Map<String, String> environment, String name, String fallback) {
        Map<String, String> anyCase = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
        anyCase.putAll(environment);
        return anyCase.getOrDefault(name, fallback);
    }

    private static BridgeException unavailable(String message) {
        return new BridgeException(BridgeException.Code.AGENT_UNAVAILABLE, message);
    }
}
