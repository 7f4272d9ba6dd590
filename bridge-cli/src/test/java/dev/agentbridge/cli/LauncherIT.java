package dev.agentbridge.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.agentbridge.AgentBridge;
import dev.agentbridge.agents.testkit.Script;
import dev.agentbridge.agents.testkit.ScriptedAgent;
import dev.agentbridge.model.TaskRequest;
import dev.agentbridge.testing.Machine;
import dev.agentbridge.testing.Polling;
import java.io.IOException;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The packaged launcher, from a copy of the package that each test installs for itself. */
@Tag("processes")
class LauncherIT {
    private static final String PACKAGE = "agent-bridge-" + System.getProperty("bridge.version");
    private static final String MAIN_FROM_THE_ARCHIVE = Main.class.getName() + " source: shared objects file";

    private CliMachine machine;
    private Path installed;

    @BeforeEach
    void install(@TempDir Path directory) throws Exception {
        machine = new CliMachine(directory);
        installed = machine.root.resolve("installed");
        InstalledPackage.copyTo(installed, machine);
    }

    @AfterEach
    void awaitBackgroundWork() throws Exception {
        // The shell that builds an archive has the launcher's path among its arguments.
        Polling.eventually(
                "the end of the archive's build",
                () -> Optional.of(true)
                        .filter(done -> ProcessHandle.allProcesses()
                                .noneMatch(process ->
                                        process.info().commandLine().orElse("").contains(machine.root.toString()))));
    }

    @Test
    void launchersThatStartTogetherBuildOneArchiveAndRebuildItWhenTheJarChanges() throws Exception {
        machine.environment.remove("AGENT_BRIDGE_ARCHIVE");
        List<Machine.Running> together = new ArrayList<>();
        for (int i = 0; i < 4; i++) {
            together.add(machine.start(launcher(), List.of("tasks", "--json")));
        }
        for (Machine.Running running : together) {
            assertPrintsOnlyAnEmptyList(running.await());
        }
        Path archive = awaitArchive(installed.resolve("lib"));
        assertThat(installed.resolve("lib").toFile().list())
                .containsExactlyInAnyOrder(
                        "agent-bridge.jar", "servers", archive.getFileName().toString());
        String loaded = classesLoadedBy("tasks");
        assertThat(loaded).contains(MAIN_FROM_THE_ARCHIVE);
        List<String> picocli =
                loaded.lines().filter(line -> line.contains(" picocli.")).toList();
        assertThat(picocli).anyMatch(line -> line.endsWith("shared objects file"));
        // Later JDKs leave a part of picocli out of the archive, since its class files predate Java 6.
        if (Runtime.version().feature() == 17) {
            assertThat(picocli)
                    .as("picocli's classes, which a lambda that names one would keep out of the archive")
                    .allMatch(line -> line.endsWith("shared objects file"));
        }

        Files.setLastModifiedTime(jar(), FileTime.from(Instant.parse("2020-01-01T00:00:00Z")));
        assertPrintsOnlyAnEmptyList(run(launcher(), "tasks", "--json"));
        awaitBackgroundWork();

        assertThat(classesLoadedBy("tasks")).contains(MAIN_FROM_THE_ARCHIVE);
    }

    @Test
    void anUpgradeInPlaceReplacesTheArchiveThoughEveryPackagesJarHasTheSameTime() throws Exception {
        machine.environment.remove("AGENT_BRIDGE_ARCHIVE");
        run(launcher(), "--version");
        awaitArchive(installed.resolve("lib"));
        FileTime packaged = Files.getLastModifiedTime(jar());
        try (FileSystem zip = FileSystems.newFileSystem(jar())) {
            Files.writeString(zip.getPath("added.txt"), "A later release.");
        }
        Files.setLastModifiedTime(jar(), packaged);

        assertPrintsOnlyAnEmptyList(run(launcher(), "tasks", "--json"));
        awaitArchive(installed.resolve("lib"));

        assertThat(classesLoadedBy("tasks")).contains(MAIN_FROM_THE_ARCHIVE);
    }

    @Test
    void aReadOnlyInstallKeepsItsArchiveInTheUsersCache() throws Exception {
        machine.environment.remove("AGENT_BRIDGE_ARCHIVE");
        Files.setPosixFilePermissions(installed.resolve("lib"), PosixFilePermissions.fromString("r-xr-xr-x"));
        // Root writes anywhere, unless it gives that right up.
        List<String> command = new ArrayList<>(
                Files.isWritable(installed.resolve("lib"))
                        ? List.of("setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override")
                        : List.of());
        command.addAll(List.of(launcher(), "tasks", "--json"));

        assertPrintsOnlyAnEmptyList(run(command.toArray(String[]::new)));
        awaitArchive(machine.home.resolve(".cache/agent-bridge"));

        Path log = logClassLoading();
        assertPrintsOnlyAnEmptyList(run(command.toArray(String[]::new)));
        assertThat(Files.readString(log)).contains(MAIN_FROM_THE_ARCHIVE);
        assertThat(installed.resolve("lib").toFile().list()).containsExactlyInAnyOrder("agent-bridge.jar", "servers");
    }

    @Test
    void anArchiveThatTheJvmRejectsIsPassedOverInSilence() throws Exception {
        machine.environment.remove("AGENT_BRIDGE_ARCHIVE");
        run(launcher(), "--version");
        Path archive = awaitArchive(installed.resolve("lib"));
        byte[] whole = Files.readAllBytes(archive);
        // The launcher takes an archive with the jar's time for a current one, so each of these reaches the JVM.
        Files.setLastModifiedTime(jar(), FileTime.from(Instant.parse("2020-01-01T00:00:00Z")));

        for (byte[] staleOrCorrupt : List.of(
                whole,
                Arrays.copyOf(whole, whole.length / 2),
                "not an archive".repeat(1000).getBytes(UTF_8),
                new byte[0])) {
            Files.delete(archive);
            Files.setLastModifiedTime(Files.write(archive, staleOrCorrupt), Files.getLastModifiedTime(jar()));
            Path log = logClassLoading();

            assertPrintsOnlyAnEmptyList(run(launcher(), "tasks", "--json"));
            assertThat(Files.readString(log)).contains(Main.class.getName()).doesNotContain(MAIN_FROM_THE_ARCHIVE);
        }
    }

    @Test
    void aJvmWarningGoesToStderr() throws Exception {
        machine.environment.put("AGENT_BRIDGE_JAVA_OPTS", "-XX:NewSize=64m -XX:MaxNewSize=32m");

        Machine.Result result = run(launcher(), "tasks", "--json");

        assertThat(result.json()).isEmpty();
        assertThat(result.stderr()).contains("[warning]", "NewSize");
    }

    @Test
    void commandsThatOnlyLookLoadNeitherTheValidatorNorJGit() throws Exception {
        Script script =
                Script.start().write("README.md", "Changed.\n").run("make").answer("Done.");
        String id;
        try (AgentBridge bridge =
                machine.bridge().adapter(ScriptedAgent.following(script)).open()) {
            id = bridge.tasks()
                    .run(TaskRequest.builder("Change it")
                            .agent("scripted")
                            .workspace(machine.project)
                            .build())
                    .id();
        }
        machine.configure(Map.of(
                "agents",
                Map.of("careful", Map.of("type", "codex", "sandbox", "read-only")),
                "pools",
                Map.of("any", List.of("careful")),
                "max_parallel",
                2));
        String[] heavy = {" org.hibernate.", " jakarta.validation.", " org.eclipse.jgit."};

        for (String command :
                List.of("approvals", "approvals --json", "tasks", "tasks --json", "show " + id, "show --json " + id)) {
            assertThat(classesLoadedBy(command.split(" ", -1)).lines())
                    .as(command)
                    .filteredOn(line -> Stream.of(heavy).anyMatch(line::contains))
                    .isEmpty();
        }
        assertThat(classesLoadedBy("demo")).as("a command that does need them").contains(heavy);
    }

    @ParameterizedTest
    @ValueSource(strings = {"tar.gz", "zip"})
    void aPackageUnpackedInAPathWithSpacesRunsTheDemoThroughALink(String format) throws Exception {
        Path folder = Files.createDirectory(machine.root.resolve("my own tools"));
        String download =
                Path.of("target", PACKAGE + "." + format).toAbsolutePath().toString();
        if (format.equals("zip")) {
            unzip(Path.of(download), folder);
        } else {
            run("tar", "-xzf", download, "-C", folder.toString());
        }
        Path link = Files.createSymbolicLink(
                machine.home.resolve("agent-bridge"),
                machine.home.relativize(folder.resolve(PACKAGE).resolve("bin/agent-bridge")));

        JsonNode applied = run(link.toString(), "demo", "--json").json();

        assertThat(applied.path("status").asText()).isEqualTo("completed");
        assertThat(applied.path("applied_at").isTextual()).isTrue();
    }

    /** Keeps the modes that the archive stores, as the unzip program does. */
    private static void unzip(Path archive, Path folder) throws IOException {
        try (FileSystem zip = FileSystems.newFileSystem(archive, Map.of("enablePosixFileAttributes", true));
                Stream<Path> entries = Files.walk(zip.getPath("/"))) {
            for (Path entry : entries.filter(Files::isRegularFile).toList()) {
                Path file = folder.resolve(entry.toString().substring(1));
                Files.createDirectories(file.getParent());
                Files.setPosixFilePermissions(Files.copy(entry, file), Files.getPosixFilePermissions(entry));
            }
        }
    }

    private static void assertPrintsOnlyAnEmptyList(Machine.Result result) {
        assertThat(result).isEqualTo(new Machine.Result(0, "[]\n", ""));
    }

    private Path awaitArchive(Path directory) throws Exception {
        awaitBackgroundWork();
        try (Stream<Path> files = Files.list(directory)) {
            List<Path> built = files.filter(file -> !file.equals(jar()) && !file.endsWith("servers"))
                    .toList();
            assertThat(built).singleElement().asString().endsWith(".jsa");
            return built.get(0);
        }
    }

    private String classesLoadedBy(String... arguments) throws Exception {
        Path log = logClassLoading();
        machine.start(launcher(), List.of(arguments)).await().expect(0);
        machine.environment.remove("AGENT_BRIDGE_JAVA_OPTS");
        return Files.readString(log);
    }

    private Path logClassLoading() throws IOException {
        Path log = Files.createTempDirectory(machine.root, "classes").resolve("loaded.log");
        machine.environment.put("AGENT_BRIDGE_JAVA_OPTS", "-Xlog:class+load:file=" + log);
        return log;
    }

    private Machine.Result run(String... command) throws Exception {
        return machine.start(command[0], List.of(command).subList(1, command.length))
                .await()
                .expect(0);
    }

    private String launcher() {
        return installed.resolve("bin/agent-bridge").toString();
    }

    private Path jar() {
        return installed.resolve("lib/agent-bridge.jar");
    }
}
