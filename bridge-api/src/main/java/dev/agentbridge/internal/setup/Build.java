package dev.agentbridge.internal.setup;

import com.fasterxml.jackson.databind.JsonNode;
import dev.agentbridge.internal.json.Json;
import dev.agentbridge.internal.os.Disk;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * How a repository is built, as far as the names of the files at its top tell. Immutable.
 *
 * @param program what the commands start with
 * @param routine the build's everyday commands, as the patterns of rules
 */
record Build(String name, String program, Optional<String> verify, List<String> setup, List<String> routine) {
    static Optional<Build> in(Path top) {
        Predicate<String> has = name -> Files.isRegularFile(top.resolve(name));
        if (has.test("pom.xml")) {
            String maven = Files.isExecutable(top.resolve("mvnw")) ? "./mvnw" : "mvn";
            return Optional.of(new Build(
                    "Maven",
                    maven,
                    Optional.of(forOwnersShell(maven) + " -B -q test"),
                    List.of(),
                    List.of(maven + " *")));
        }
        if (Stream.of("settings.gradle.kts", "settings.gradle", "build.gradle.kts", "build.gradle")
                .anyMatch(has)) {
            String gradle = Files.isExecutable(top.resolve("gradlew")) ? "./gradlew" : "gradle";
            return Optional.of(new Build(
                    "Gradle",
                    gradle,
                    Optional.of(forOwnersShell(gradle) + " --no-daemon test"),
                    List.of(),
                    List.of(gradle + " *")));
        }
        if (has.test("Cargo.toml")) {
            return Optional.of(
                    withSubcommands("Cargo", "cargo", "cargo test", "build", "check", "test", "fmt", "clippy"));
        }
        if (has.test("go.mod")) {
            return Optional.of(withSubcommands("Go", "go", "go test ./...", "build", "test", "vet", "fmt"));
        }
        return Optional.of("package.json")
                .filter(has)
                .map(file -> npm(top.resolve(file), has.test("package-lock.json")));
    }

    /** cmd.exe takes a forward slash for the start of an option. */
    private static String forOwnersShell(String program) {
        return Path.of(program).toString();
    }

    private static Build withSubcommands(String name, String program, String verify, String... subcommands) {
        return new Build(
                name,
                program,
                Optional.of(verify),
                List.of(),
                Stream.of(subcommands).map(word -> program + " " + word + " *").toList());
    }

    /** A fresh worktree has no node_modules, and the test script that "npm init" writes always fails. */
    private static Build npm(Path file, boolean isLocked) {
        JsonNode manifest = Json.read(Json.lenient(), Disk.read(file).orElse("").replace("\uFEFF", ""));
        String test = Json.text(manifest.path("scripts"), "test");
        boolean installs = Stream.of("dependencies", "devDependencies", "workspaces")
                .anyMatch(key -> !manifest.path(key).isEmpty());
        return new Build(
                "npm",
                "npm",
                test.isBlank() || test.contains("no test specified") ? Optional.empty() : Optional.of("npm test"),
                installs
                        ? List.of((isLocked ? "npm ci" : "npm install --no-package-lock")
                                + " --prefer-offline --no-audit --no-fund")
                        : List.of(),
                List.of("npm test *", "npm run *"));
    }
}
