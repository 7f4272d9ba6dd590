package dev.agentbridge.isolation.sandbox;

import dev.agentbridge.internal.os.Disk;
import dev.agentbridge.internal.os.Platform;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Shows a box the programs that work outside it, and as little else as they need. Not thread-safe. */
final class ToolChains {
    private static final List<String> SYSTEM = List.of(
            "/usr", "/etc", "/opt", "/sys", "/nix/store", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32");

    /** Variables that name an installation. */
    private static final List<String> NAMED = List.of(
            "JAVA_HOME",
            "MAVEN_HOME",
            "M2_HOME",
            "GRADLE_HOME",
            "ANDROID_HOME",
            "GOROOT",
            "DOTNET_ROOT",
            "VIRTUAL_ENV",
            "RUSTUP_HOME",
            "PYENV_ROOT",
            "VOLTA_HOME",
            "PNPM_HOME",
            "ASDF_DIR",
            "ASDF_DATA_DIR",
            "MISE_DATA_DIR");

    /** Where version managers look by default. */
    private static final List<String> IN_HOME = List.of(".rustup", ".tool-versions", ".m2/toolchains.xml");

    private static final Set<String> PROGRAM_FOLDERS = Set.of("bin", "sbin", "shims", "libexec");

    /** The parts of an installation beside its programs. They are named one by one, since a token may lie there too, as in {@code ~/.cargo}. */
    private static final List<String> BESIDE_PROGRAMS = List.of(
            "bin",
            "lib",
            "lib64",
            "libexec",
            "share",
            "include",
            "boot",
            "conf",
            "jmods",
            "jre",
            "release",
            "ssl",
            "pyvenv.cfg",
            "version",
            "versions",
            "installs",
            "plugins",
            "pyenv.d",
            "rbenv.d",
            "tools");

    private final Mounts mounts;
    private final Path home;
    private final List<Path> secret;
    private final Set<Path> seen = new HashSet<>();

    /** Nothing is shown that holds the home or one of the secret paths. */
    ToolChains(Mounts mounts, Path home, List<Path> secret) {
        this.mounts = mounts;
        this.home = home;
        this.secret = Stream.concat(Stream.of(home, Path.of("/tmp")), secret.stream())
                .map(Platform::real)
                .toList();
    }

    static void addSystem(Mounts mounts) {
        SYSTEM.forEach(directory -> mounts.read(Path.of(directory)));
    }

    void addFrom(Map<String, String> environment) {
        absolute(NAMED.stream().map(environment::get)).forEach(this::show);
        IN_HOME.forEach(name -> show(home.resolve(name)));
        absolute(Stream.of(environment.getOrDefault("PATH", "").split(":", -1))).forEach(this::addPathEntry);
    }

    /** Shows a program that must work wherever it lies, with what is installed beside it. */
    void addProgram(Path program) {
        Path real = Platform.real(program);
        if (Files.isDirectory(real)) {
            show(program);
        } else if (Files.exists(real)) {
            mounts.read(program);
            if (!addInstallationOf(real)) {
                show(Disk.parent(real));
            }
        }
    }

    private void addPathEntry(Path directory) {
        Path real = Platform.real(directory);
        if (!Files.isDirectory(real) || !show(directory)) {
            return;
        }
        addInstallationOf(real.resolve("any"));
        // A distribution's own links stay within the system, and reading them all would slow every start.
        if (!real.equals(Platform.real(Path.of("/bin"))) && !real.equals(Platform.real(Path.of("/sbin")))) {
            Stream.ofNullable(real.toFile().listFiles())
                    .flatMap(Stream::of)
                    .filter(File::isFile)
                    .map(File::toPath)
                    .filter(Files::isSymbolicLink)
                    .forEach(link -> {
                        if (show(link)) {
                            addInstallationOf(Platform.real(link));
                        }
                    });
        }
    }

    /** Returns false if the program lies in nothing that looks like an installation. */
    private boolean addInstallationOf(Path program) {
        Path prefix = Path.of("/");
        for (Path name : program) {
            prefix = prefix.resolve(name);
            if (name.toString().equals("node_modules")) {
                return show(prefix);
            }
        }
        Path folder = Disk.parent(program);
        if (!PROGRAM_FOLDERS.contains(String.valueOf(folder.getFileName())) || !show(folder)) {
            return false;
        }
        Path top = Disk.parent(folder);
        if (seen.add(top)) {
            partsOf(top).forEach(part -> show(top.resolve(part)));
        }
        return true;
    }

    private List<String> partsOf(Path top) {
        if (top.equals(Platform.real(home))) {
            return List.of();
        }
        if (top.equals(Platform.real(home.resolve(".local")))) {
            // The share folder beside it holds every program's data, and logins among them.
            return List.of("lib", "share/uv/python");
        }
        return Files.isDirectory(top.resolve("pkg/tool")) ? List.of(".") : BESIDE_PROGRAMS;
    }

    /** Returns false if the path must stay hidden. */
    boolean show(Path path) {
        Path real = Platform.real(path);
        if (mounts.isHidden(real) || secret.stream().anyMatch(kept -> kept.startsWith(real))) {
            return false;
        }
        mounts.read(path);
        return true;
    }

    private static Stream<Path> absolute(Stream<@Nullable String> written) {
        return written.flatMap(Stream::ofNullable)
                .filter(text -> text.startsWith("/") && Platform.OS.canEncode(text))
                .map(Path::of);
    }
}
