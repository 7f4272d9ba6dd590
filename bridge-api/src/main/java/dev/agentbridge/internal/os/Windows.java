package dev.agentbridge.internal.os;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import dev.agentbridge.model.BridgeException;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.DosFileAttributes;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Windows, where a program's name has an extension, variables' names ignore case, and an open file cannot be replaced. */
final class Windows implements OperatingSystem {
    private static final Pattern NPM_SHIM_TARGET = Pattern.compile("\"%(?:~dp0|dp0%)\\\\([^\"]+)\"\\s+%\\*");

    /** Devices, names whose ending Windows drops, and characters that no name may have. */
    private static final Pattern UNUSABLE_NAME = Pattern.compile(
            "(?i)(?:^|/)(?:con|conin\\$|conout\\$|prn|aux|nul|(?:com|lpt)[1-9\u00b9\u00b2\u00b3]) *(?:[./]|$)|[. ](?:/|$)|[<>:\"|?*\\\\\\x00-\\x1f]");

    private static final Pattern PROGRAM_EXTENSION = Pattern.compile("\\.(?:exe|com|cmd|bat|ps1)$");

    @Override
    public boolean isPosix() {
        return false;
    }

    @Override
    public boolean isLinux() {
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
    public boolean canName(String path) {
        return !UNUSABLE_NAME.matcher(path).find();
    }

    /** The JDK takes a junction or a mounted volume for a directory, and marks it only as "other". */
    @Override
    public boolean isLink(BasicFileAttributes attributes) {
        return attributes.isSymbolicLink() || attributes.isOther();
    }

    /** The JDK has no class for a sharing violation, and the text of its message is in the user's language. */
    @Override
    public boolean mayBeInUse(IOException failure) {
        return failure instanceof AccessDeniedException
                || failure instanceof FileNotFoundException
                || failure.getClass() == FileSystemException.class;
    }

    @Override
    public void makeRemovable(Path path, boolean isFolder) throws IOException {
        if (Files.readAttributes(path, DosFileAttributes.class, NOFOLLOW_LINKS).isReadOnly()) {
            Files.setAttribute(path, "dos:readonly", false, NOFOLLOW_LINKS);
        }
    }

    @Override
    public boolean reportsFileChanges() {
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

    /** A command is read as sh would read it, which drops the backslashes of a path. So any ending counts. */
    @Override
    public boolean namesProgram(String word, String program) {
        String name = bare(word);
        return name.equals(bare(program))
                || name.endsWith("/" + bare(program))
                || (name.matches("[a-z]:.*|\\..*") && name.endsWith(bare(program)));
    }

    /** An npm shim is replaced by its target, since cmd.exe would reinterpret the arguments. */
    @Override
    public List<String> commandFor(Path program, Map<String, String> environment) {
        if (!WindowsCommandLine.isBatchFile(program.toString())) {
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
        Map<String, String> onlyPrograms = Map.of("PATH", variable(environment, "PATH", ""), "PATHEXT", ".EXE");
        Path node = withExtension(program.resolveSibling("node"), onlyPrograms)
                .or(() -> findProgram("node", onlyPrograms))
                .orElseThrow(() -> unavailable(program + " needs Node.js; put node.exe on PATH"));
        return List.of(node.toString(), target);
    }

    @Override
    public List<String> shellCommand(String command) {
        return WindowsCommandLine.inCmd(command);
    }

    @Override
    public Map<String, String> shellVariables() {
        return Map.of("NoDefaultCurrentDirectoryInExePath", "1");
    }

    @Override
    public List<String> forJdk(List<String> words) {
        return WindowsCommandLine.forJdk(words);
    }

    @Override
    public ProcessTable processes() {
        return new WindowsProcessTable();
    }

    private static String bare(String program) {
        return PROGRAM_EXTENSION.matcher(program.toLowerCase(Locale.ROOT)).replaceFirst("");
    }

    private static Optional<Path> withExtension(Path base, Map<String, String> environment) {
        List<String> extensions = Stream.of(variable(environment, "PATHEXT", ".COM;.EXE;.BAT;.CMD")
                        .toLowerCase(Locale.ROOT)
                        .split(";", -1))
                // PATHEXT also lists scripts such as .js, which only a shell can start.
                .filter(List.of(".com", ".exe", ".bat", ".cmd")::contains)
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
