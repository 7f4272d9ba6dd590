package dev.agentbridge.isolation.sandbox;

import static java.util.stream.Collectors.joining;

import dev.agentbridge.internal.os.Disk;
import dev.agentbridge.internal.os.Platform;
import dev.agentbridge.internal.os.Trees;
import dev.agentbridge.isolation.network.OwnersProxy;
import dev.agentbridge.spi.SandboxProvider;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Lets a box read the owner's build caches, and drops whatever it writes to them. Not thread-safe. */
record BuildCaches(BoxSetup box, boolean hasOverlays) {
    private static final Path MAVEN_CACHE = Path.of("/run/agent-bridge/maven");
    private static final Path GRADLE_CACHE = Path.of("/run/agent-bridge/gradle");
    private static final int MOST_COPIED_FILES = 2000;
    private static final long MOST_COPIED_BYTES = 256 << 20;

    void mount() throws IOException {
        mountMaven();
        mountGradle();
        Path cargo = toolHome("CARGO_HOME", ".cargo");
        for (Path cache : List.of(
                toolHome("MAVEN_USER_HOME", ".m2").resolve("wrapper"),
                toolHome("NPM_CONFIG_CACHE", ".npm").resolve("_cacache"),
                cargo.resolve("registry"),
                cargo.resolve("git"),
                box.environment()
                        .path("PIP_CACHE_DIR")
                        .orElse(toolHome("XDG_CACHE_HOME", ".cache").resolve("pip")),
                box.environment().path("GOMODCACHE").orElse(box.home().path().resolve("go/pkg/mod")))) {
            if (!layOver(cache)) {
                box.home().folder(cache);
            }
        }
        for (Path cache : Stream.concat(box.context().caches().stream(), box.context().needs().caches().stream())
                .toList()) {
            if (Files.isDirectory(cache) && !layOver(cache)) {
                box.mounts().replaceReadOnly(cache, Platform.real(cache));
                if (box.context().caches().contains(cache)) {
                    box.context()
                            .warn(
                                    "the cache " + cache
                                            + " is read-only in the sandbox, since it is too large to copy and this bubblewrap has no overlays; 0.11 has them");
                }
            }
        }
    }

    /** Without overlays, Maven downloads from the owner's cache as if it were a remote repository. */
    private void mountMaven() throws IOException {
        SandboxProvider.Context context = box.context();
        JavaOptions options = JavaOptions.of(context.environment());
        Path users = box.home().path().resolve(".m2/settings.xml");
        Optional<Path> installations = Platform.OS
                .findProgram("mvn", context.environment())
                .map(program ->
                        Platform.real(Disk.parent(Platform.real(program)).resolveSibling("conf/settings.xml")))
                .filter(file -> Files.isReadable(file) && !box.isOpened(file));
        MavenSettings settings = MavenSettings.read(
                Stream.concat(Stream.of(users), installations.stream()).toList(),
                context.ownerEnvironment(),
                options.proxy("the JVM's proxyHost"),
                context::warn);
        Path repository = options.path("maven.repo.local")
                .or(settings::localRepository)
                .orElse(box.home().path().resolve(".m2/repository"));
        boolean isRemote = !(hasOverlays && layOver(repository)) && Files.isDirectory(repository);
        if (isRemote || !Files.isDirectory(repository)) {
            box.home().folder(repository);
        }
        if (isRemote) {
            box.mounts().replaceReadOnly(MAVEN_CACHE, Platform.real(repository));
            box.environment().addJavaOption("-Daether.offline.protocols=file");
        }
        settings.folders().forEach(box::bringAlong);
        if (settings.hasProperties() && !box.isOpened(users)) {
            box.leftOutFor("mvn", "the properties in " + users);
        }
        // A task that runs in place can change the owner's POM.
        Path pom = context.workspace().resolve("pom.xml");
        XmlElement project = settings.hasServers() && !pom.startsWith(context.root())
                ? MavenSettings.read(pom, warning -> {})
                : XmlElement.element("", "");
        box.home()
                .write(
                        users,
                        settings.restated(
                                box.exits(), project, Optional.of(MAVEN_CACHE).filter(any -> isRemote)));
        if (installations.isPresent() && box.mounts().shows(installations.get())) {
            box.home().write(installations.get(), "<settings/>\n");
        }
    }

    private void mountGradle() throws IOException {
        Path gradle = toolHome("GRADLE_USER_HOME", ".gradle");
        restateGradleProperties(gradle.resolve("gradle.properties"));
        Stream.of("gradle.properties", "init.gradle", "init.gradle.kts", "init.d")
                .map(gradle::resolve)
                .filter(file -> Files.exists(file) && !box.isOpened(file))
                .forEach(file -> box.leftOutFor("gradle", "most or all of " + file));
        layOver(gradle.resolve("wrapper"));
        layOver(gradle.resolve("jdks"));
        Path caches = gradle.resolve("caches");
        if (hasOverlays) {
            layOver(caches);
        } else if (Files.isDirectory(caches)) {
            box.mounts().replaceReadOnly(GRADLE_CACHE, Platform.real(caches));
            box.environment().set("GRADLE_RO_DEP_CACHE", GRADLE_CACHE.toString());
        }
    }

    /** Only the proxy and the trusted certificates are taken, since any other property may be a password. */
    private void restateGradleProperties(Path file) throws IOException {
        JavaOptions owners = JavaOptions.ofGradle(file);
        box.trust(owners);
        OwnersProxy proxy = owners.proxy("the proxy in " + file);
        List<String> properties = new ArrayList<>(
                proxy.isUnset() ? List.of() : JavaOptions.toProxy(box.exits().proxy(proxy)));
        Stream.of("", "Password", "Type")
                .map(ending -> JavaOptions.TRUST_STORE + ending)
                .filter(name -> !owners.get(name).isEmpty())
                .forEach(name -> properties.add(name + "=" + owners.get(name)));
        if (!properties.isEmpty()) {
            box.home()
                    .write(
                            file,
                            properties.stream()
                                    .map(line -> "systemProp." + line + "\n")
                                    .collect(joining()));
        }
    }

    /** Returns false if there is no such cache, or if it could only be copied and is too large for that. */
    private boolean layOver(Path cache) throws IOException {
        Path real = Platform.real(cache);
        if (!Files.isDirectory(real)) {
            return false;
        }
        if (hasOverlays) {
            box.mounts().overlay(cache, real);
            return true;
        }
        List<Path> files = Trees.files(real, any -> true, MOST_COPIED_FILES);
        if (files.size() >= MOST_COPIED_FILES
                || files.stream().mapToLong(file -> file.toFile().length()).sum() > MOST_COPIED_BYTES) {
            return false;
        }
        Trees.copyRegularFiles(real, box.home().folder(cache));
        return true;
    }

    /** A tool's own folder, which is private in the box wherever the owner keeps it. */
    private Path toolHome(String variable, String inHome) throws IOException {
        Path folder = box.environment().path(variable).orElse(box.home().path().resolve(inHome));
        if (!folder.startsWith(box.home().path())) {
            box.home().folder(folder);
        }
        return folder;
    }
}
