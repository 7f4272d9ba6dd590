package dev.agentbridge.internal.workspace;

import static java.util.stream.Collectors.joining;

import dev.agentbridge.internal.os.Disk;
import dev.agentbridge.internal.os.Platform;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Python packages that are installed as links into the owner's checkout. A verify command would import those, and so test the owner's
 * code in place of the task's, unless the task's copy comes first on {@code PYTHONPATH}.
 */
final class EditableInstalls {
    private static final Pattern MAPPED = Pattern.compile("'([\\w.]+)': '([^']+)'");

    private EditableInstalls() {}

    /** Leads a command's environment from the checkout to a copy of it, and warns of a package that cannot be led there. */
    static void redirect(Map<String, String> environment, Path checkout, Path copy, Consumer<String> warnings) {
        Set<Path> folders = new LinkedHashSet<>(paths(environment, "PYTHONPATH").toList());
        sitePackages(environment)
                .forEach(site -> Disk.names(site).stream().sorted().forEach(name -> {
                    if (name.endsWith(".pth") || name.endsWith(".egg-link")) {
                        text(site.resolve(name))
                                .lines()
                                .flatMap(EditableInstalls::absolute)
                                .filter(path -> path.startsWith(checkout))
                                .forEach(folders::add);
                    } else if (name.startsWith("__editable__") && name.endsWith(".py")) {
                        MAPPED.matcher(text(site.resolve(name)))
                                .results()
                                .forEach(entry -> absolute(entry.group(2).replace("\\\\", "\\"))
                                        .filter(path -> path.startsWith(checkout))
                                        .forEach(path -> {
                                            if (path.endsWith(entry.group(1))) {
                                                folders.add(Disk.parent(path));
                                            } else {
                                                warnings.accept(
                                                        "the verify command may test your checkout's code and not the task's, since the package "
                                                                + entry.group(1)
                                                                + " is installed as a link into it; install it anew in \"setup\"");
                                            }
                                        }));
                    }
                }));
        if (folders.stream().anyMatch(folder -> folder.startsWith(checkout))) {
            environment.put(
                    "PYTHONPATH",
                    folders.stream()
                            .map(folder ->
                                    folder.startsWith(checkout) ? copy.resolve(checkout.relativize(folder)) : folder)
                            .map(Path::toString)
                            .collect(joining(File.pathSeparator)));
        }
    }

    /** Those of each installation on the path, and of the user. */
    private static Stream<Path> sitePackages(Map<String, String> environment) {
        return Stream.of(
                        paths(environment, "VIRTUAL_ENV"),
                        paths(environment, "PATH").flatMap(bin -> Stream.ofNullable(bin.getParent())),
                        Stream.of(Platform.home(environment).resolve(".local")))
                .flatMap(prefixes -> prefixes)
                .distinct()
                .flatMap(prefix -> Stream.concat(
                        Stream.of(prefix.resolve("Lib")),
                        Stream.ofNullable(prefix.resolve("lib").toFile().list())
                                .flatMap(Stream::of)
                                .filter(name -> name.startsWith("python"))
                                .map(prefix.resolve("lib")::resolve)))
                .flatMap(library -> Stream.of(library.resolve("site-packages"), library.resolve("dist-packages")))
                .filter(site -> Files.isDirectory(site) && Files.isReadable(site));
    }

    private static Stream<Path> paths(Map<String, String> environment, String variable) {
        return Stream.of(environment.getOrDefault(variable, "").split(File.pathSeparator, -1))
                .flatMap(EditableInstalls::absolute);
    }

    private static Stream<Path> absolute(String text) {
        try {
            return Stream.of(Path.of(text.strip())).filter(Path::isAbsolute).map(Platform::real);
        } catch (InvalidPathException code) {
            return Stream.empty();
        }
    }

    private static String text(Path file) {
        return Files.isRegularFile(file) && Files.isReadable(file)
                ? Disk.read(file).orElse("")
                : "";
    }
}
