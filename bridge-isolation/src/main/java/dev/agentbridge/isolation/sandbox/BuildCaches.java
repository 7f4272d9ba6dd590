package dev.agentbridge.isolation.sandbox;

import dev.agentbridge.internal.os.Platform;
import dev.agentbridge.internal.os.Trees;
import dev.agentbridge.spi.SandboxProvider;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** Lets a box read the owner's build caches, and drops whatever it writes to them. Not thread-safe. */
record BuildCaches(
        SandboxProvider.Context context,
        Mounts mounts,
        PrivateHome home,
        BoxEnvironment environment,
        boolean hasOverlays) {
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
                environment
                        .path("PIP_CACHE_DIR")
                        .orElse(toolHome("XDG_CACHE_HOME", ".cache").resolve("pip")),
                environment.path("GOMODCACHE").orElse(home.path().resolve("go/pkg/mod")))) {
            if (!layOver(cache)) {
                home.folder(cache);
            }
        }
        for (Path cache : Stream.concat(context.caches().stream(), context.needs().caches().stream())
                .toList()) {
            if (Files.isDirectory(cache) && !layOver(cache)) {
                mounts.replaceReadOnly(cache, Platform.real(cache));
                if (context.caches().contains(cache)) {
                    context.warn(
                            "the cache " + cache
                                    + " is read-only in the sandbox, since it is too large to copy and this bubblewrap has no overlays; 0.11 has them");
                }
            }
        }
    }

    /** Without overlays, Maven downloads from the owner's cache as if it were a remote repository. */
    private void mountMaven() throws IOException {
        Path file = home.path().resolve(".m2/settings.xml");
        MavenSettings settings = MavenSettings.read(file, context::warn);
        Path repository = environment
                .mavenRepository()
                .or(() -> settings.localRepository(home.path(), context.environment()))
                .orElse(home.path().resolve(".m2/repository"));
        if (hasOverlays && layOver(repository)) {
            home.write(file, settings.restated());
            return;
        }
        home.folder(repository);
        if (!Files.isDirectory(repository)) {
            home.write(file, settings.restated());
            return;
        }
        mounts.replaceReadOnly(MAVEN_CACHE, Platform.real(repository));
        environment.addJavaOption("-Daether.offline.protocols=file");
        home.write(file, settings.restatedWithCache(MAVEN_CACHE));
    }

    private void mountGradle() throws IOException {
        Path gradle = toolHome("GRADLE_USER_HOME", ".gradle");
        layOver(gradle.resolve("wrapper"));
        layOver(gradle.resolve("jdks"));
        Path caches = gradle.resolve("caches");
        if (hasOverlays) {
            layOver(caches);
        } else if (Files.isDirectory(caches)) {
            mounts.replaceReadOnly(GRADLE_CACHE, Platform.real(caches));
            environment.set("GRADLE_RO_DEP_CACHE", GRADLE_CACHE.toString());
        }
    }

    /** Returns false if there is no such cache, or if it could only be copied and is too large for that. */
    private boolean layOver(Path cache) throws IOException {
        Path real = Platform.real(cache);
        if (!Files.isDirectory(real)) {
            return false;
        }
        if (hasOverlays) {
            mounts.overlay(cache, real);
            return true;
        }
        List<Path> files = Trees.files(real, any -> true, MOST_COPIED_FILES);
        if (files.size() >= MOST_COPIED_FILES
                || files.stream().mapToLong(file -> file.toFile().length()).sum() > MOST_COPIED_BYTES) {
            return false;
        }
        Trees.copyRegularFiles(real, home.folder(cache));
        return true;
    }

    /** A tool's own folder, which is private in the box wherever the owner keeps it. */
    private Path toolHome(String variable, String inHome) throws IOException {
        Path folder = environment.path(variable).orElse(home.path().resolve(inHome));
        if (!folder.startsWith(home.path())) {
            home.folder(folder);
        }
        return folder;
    }
}
