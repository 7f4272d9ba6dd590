package dev.agentbridge.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.agentbridge.testing.FakeAgent;
import dev.agentbridge.testing.Polling;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.Writer;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The review page and the MCP server from the package's archive, unpacked into a path with spaces, with neither Maven nor a checkout. */
@Tag("processes")
class PackagedServersIT {
    private static final Pattern ADDRESS = Pattern.compile("(http://127\\.0\\.0\\.1:\\d+)/#token=(\\p{XDigit}{64})");

    private CliMachine machine;
    private Path bin;

    @BeforeEach
    void unpack(@TempDir Path directory) throws Exception {
        machine = new CliMachine(directory);
        String name = "agent-bridge-" + System.getProperty("bridge.version");
        Path folder = Files.createDirectory(machine.root.resolve("my tools"));
        machine.start(
                        "tar",
                        List.of(
                                "-xzf",
                                Path.of("target", name + ".tar.gz")
                                        .toAbsolutePath()
                                        .toString(),
                                "-C",
                                folder.toString()))
                .await()
                .expect(0);
        bin = folder.resolve(name).resolve("bin");
        Path agent =
                Files.writeString(machine.root.resolve("agent"), """
        #!/bin/sh
        case "$*" in
          --version) echo 1.19.5 ;;
          'run --help') echo --format --auto ;;
          'debug config') echo '{}' ;;
          *) exec %s ;;
        esac
        """.formatted(FakeAgent.shellCommand("opencode")));
        Files.setPosixFilePermissions(agent, PosixFilePermissions.fromString("rwx------"));
        machine.configure(Map.of("agents", Map.of("opencode", Map.of("executable", agent.toString()))));
    }

    @Test
    void aTaskFromTheServerIsAppliedOnThePage() throws Exception {
        String id = delegateThroughTheServer();

        Path screen = machine.home.resolve("screen");
        Path link = Files.createSymbolicLink(machine.home.resolve("review"), bin.resolve("agent-bridge-review"));
        Process terminal = machine.process(List.of("script", "-qec", link.toString(), "/dev/null"))
                .redirectOutput(screen.toFile())
                .start();
        try {
            MatchResult address = Polling.eventually(
                    "the address",
                    () -> ADDRESS.matcher(Files.readString(screen)).results().findFirst());
            HttpClient client = HttpClient.newHttpClient();
            HttpRequest.Builder request = HttpRequest.newBuilder()
                    .headers("Authorization", "Bearer " + address.group(2), "Origin", address.group(1));
            String task = address.group(1) + "/api/tasks/" + id;
            String diff = client.send(
                            request.uri(URI.create(task + "/diff")).build(), HttpResponse.BodyHandlers.ofString())
                    .body();
            String choices = "{\"target\": \"checkout\", \"changesId\": "
                    + new ObjectMapper().readTree(diff).get("changesId") + "}";
            HttpRequest apply = request.uri(URI.create(task + "/apply"))
                    .POST(HttpRequest.BodyPublishers.ofString(choices))
                    .build();

            assertThat(client.send(apply, HttpResponse.BodyHandlers.ofString()).body())
                    .contains("Applied the changes");
            assertThat(machine.project.resolve("work.txt")).exists();
        } finally {
            terminal.descendants().forEach(ProcessHandle::destroyForcibly);
            terminal.destroyForcibly();
        }
    }

    @Test
    void thePackageHoldsNoExampleNoReleaseCandidateAndNoBuild() throws IOException {
        List<String> contents = new ArrayList<>();
        try (Stream<Path> files = Files.walk(bin.getParent())) {
            for (Path file : files.filter(Files::isRegularFile).toList()) {
                contents.add(bin.getParent().relativize(file).toString());
                if (file.toString().endsWith(".jar")) {
                    contents.addAll(entriesAndVersions(file));
                }
            }
        }

        assertThat(contents)
                .anyMatch(name -> name.startsWith("lib/servers/reactor-core-"))
                .anyMatch(name -> name.startsWith("version="));
        assertThat(contents)
                .filteredOn(
                        Pattern.compile("(?i)examples[/.]|PlainAdapter|\\d[.-](RC|CR|M|alpha|beta)[.-]?\\d*(\\.jar)?$")
                                .asPredicate())
                .isEmpty();
        assertThat(bin.toFile().listFiles())
                .hasSize(6)
                .allSatisfy(launcher -> assertThat(launcher).content(UTF_8).doesNotContain("mvn"));
    }

    /** A merged jar tells its libraries' versions only in their Maven properties. */
    private static List<String> entriesAndVersions(Path jar) throws IOException {
        List<String> found = new ArrayList<>();
        try (FileSystem zip = FileSystems.newFileSystem(jar);
                Stream<Path> entries = Files.walk(zip.getPath("/"))) {
            for (Path entry : entries.toList()) {
                found.add(entry.toString());
                if (entry.endsWith("pom.properties") || entry.endsWith("dev.agentbridge.spi.AgentAdapter")) {
                    found.addAll(Files.readAllLines(entry));
                }
            }
        }
        return found;
    }

    private String delegateThroughTheServer() throws Exception {
        Process server = machine.process(List.of(bin.resolve("agent-bridge-mcp").toString(), "."))
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start();
        try (Writer requests = server.outputWriter(UTF_8);
                BufferedReader replies = server.inputReader(UTF_8)) {
            requests.write("""
        {"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"test","version":"1"}}}
        """);
            requests.flush();
            assertThat(replies.readLine()).contains("agent-bridge");
            requests.write("{\"jsonrpc\":\"2.0\",\"method\":\"notifications/initialized\"}\n");
            assertThat(call(requests, replies, "delegate", Map.of("task", "Work", "verify", "true")))
                    .contains("verify")
                    .doesNotContain("\"status\"");
            String id = new ObjectMapper()
                    .readTree(call(requests, replies, "delegate", Map.of("task", "Work.\n> write work.txt")))
                    .path("id")
                    .asText();
            assertThat(call(requests, replies, "wait", Map.of("id", id))).contains("added work.txt");
            return id;
        } finally {
            assertThat(server.onExit()).succeedsWithin(Polling.PATIENCE).returns(0, Process::exitValue);
        }
    }

    private static String call(Writer requests, BufferedReader replies, String tool, Map<String, ?> arguments)
            throws IOException {
        ObjectMapper json = new ObjectMapper();
        requests.write(json.writeValueAsString(Map.of(
                        "jsonrpc",
                        "2.0",
                        "id",
                        UUID.randomUUID(),
                        "method",
                        "tools/call",
                        "params",
                        Map.of("name", tool, "arguments", arguments)))
                + "\n");
        requests.flush();
        return json.readTree(replies.readLine()).at("/result/content/0/text").asText();
    }
}
