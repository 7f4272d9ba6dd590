package dev.agentbridge.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentbridge.AgentBridge;
import dev.agentbridge.model.SafeText;
import dev.agentbridge.testing.NeedsSh;
import dev.agentbridge.testing.PagerProject;
import dev.agentbridge.testing.Polling;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

/** The launchers of a checkout, on what this build has made. */
@NeedsSh
class CheckoutLauncherIT {
    private static final Path BIN = Path.of("bin").toAbsolutePath();
    private static final String REVIEW = BIN.resolve("agent-bridge-review").toString();
    private static final Pattern ADDRESS = Pattern.compile("(http://127\\.0\\.0\\.1:\\d+)/#token=(\\p{XDigit}{64})");

    private PagerProject machine;

    @BeforeEach
    void setUp(@TempDir Path directory) throws Exception {
        machine = new PagerProject(directory);
        machine.configure(Map.of());
    }

    @Test
    @EnabledOnOs(OS.LINUX)
    void theReviewPageTellsATerminalItsAddressAndSharesTheStateDirectory() throws Exception {
        String id;
        try (AgentBridge bridge = machine.bridge().adapter(new PagerAgent()).open()) {
            id = bridge.tasks()
                    .run(machine.request("Fix the pager").agent("scripted").build())
                    .id();
        }
        Path screen = machine.home.resolve("screen");
        Process terminal = machine.process(List.of("script", "-qec", SafeText.shellWord(REVIEW), "/dev/null"))
                .redirectOutput(screen.toFile())
                .start();
        try {
            MatchResult address = Polling.eventually(
                    "the printing of the address",
                    () -> ADDRESS.matcher(Files.readString(screen)).results().findFirst());
            HttpRequest request = HttpRequest.newBuilder(URI.create(address.group(1) + "/api/tasks"))
                    .header("Authorization", "Bearer " + address.group(2))
                    .build();

            assertThat(HttpClient.newHttpClient()
                            .send(request, HttpResponse.BodyHandlers.ofString())
                            .body())
                    .contains(id);
        } finally {
            terminal.descendants().forEach(ProcessHandle::destroyForcibly);
            terminal.destroyForcibly();
        }
    }

    @Test
    void theReviewPageDoesNotStartWithoutATerminal() throws Exception {
        assertThat(machine.run(machine.process(List.of(REVIEW)), 2))
                .contains("only on a terminal")
                .doesNotContain("token=");
    }

    @Test
    void theMcpServerPrintsNothingOfItsOwnAndEndsWithItsInput() throws Exception {
        assertThat(machine.run(List.of(BIN.resolve("agent-bridge-mcp").toString(), ".")))
                .isEmpty();
    }

    @Test
    void aLinkOfAnyNameStartsTheProgramThatItPointsTo() throws Exception {
        for (String program : List.of("agent-bridge", "agent-bridge-review", "agent-bridge-mcp")) {
            Path link = Files.createSymbolicLink(machine.home.resolve("my-" + program), BIN.resolve(program));

            assertThat(machine.run(List.of(link.toString(), "--help"))).containsPattern("Usage: " + program + "\\s");
        }
    }
}
