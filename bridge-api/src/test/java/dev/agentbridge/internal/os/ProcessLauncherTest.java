package dev.agentbridge.internal.os;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.agentbridge.internal.process.ProcessLauncher;
import dev.agentbridge.internal.process.ProcessSpec;
import dev.agentbridge.internal.process.StandaloneSupervision;
import dev.agentbridge.internal.process.SupervisedProcess;
import dev.agentbridge.testing.FakeAgent;
import dev.agentbridge.testing.Polling;
import java.io.ByteArrayOutputStream;
import java.net.URLDecoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ProcessLauncherTest {
    @TempDir
    private Path directory;

    @AutoClose("shutdownNow")
    private final ExecutorService executor = Executors.newCachedThreadPool();

    @Test
    void theLastOutputReachesASinkThatIsSlowerThanTheWaitForThePipe() throws Exception {
        ByteArrayOutputStream kept = new ByteArrayOutputStream();
        try (ProcessLauncher launcher = launcher()) {
            SupervisedProcess child = launcher.start(
                    new ProcessSpec(
                            ProcessSpec.Purpose.AGENT, "task", echo(List.of("last words")), Map.of(), directory),
                    (bytes, length) -> {
                        new CompletableFuture<Boolean>()
                                .completeOnTimeout(true, 3, TimeUnit.SECONDS)
                                .join();
                        kept.write(bytes, 0, length);
                    },
                    (bytes, length) -> {});
            assertThat(child.awaitExit(Duration.ofMinutes(2), () -> false)).isEqualTo(SupervisedProcess.Wait.EXITED);

            assertThat(child.stop()).isEmpty();
            assertThat(kept.toString(UTF_8).lines()).containsExactly("last+words");
        }
    }

    @Test
    void aSweepSparesAProcessThatOnlyHasTheRecordedPid() throws Exception {
        ProcessBuilder sleep = new ProcessBuilder(FakeAgent.command("sleep"));
        sleep.environment().put("HOME", directory.toString());
        Process stranger = sleep.start();
        try (ProcessLauncher launcher = launcher()) {
            String identity = Platform.OS.processes().identityOf(stranger.toHandle());
            Files.createFile(directory.resolve("earlier." + identity.replaceFirst("-", "-1")));
            Files.createFile(directory.resolve("earlier." + identity + "another-boot"));
            launcher.stopLeftovers("dead", "earlier");
            assertThat(stranger.isAlive()).isTrue();

            Files.createFile(directory.resolve("ours." + identity));
            launcher.stopLeftovers("dead", "ours");
            assertThat(stranger.waitFor(Polling.PATIENCE.toSeconds(), TimeUnit.SECONDS))
                    .isTrue();
        } finally {
            stranger.destroyForcibly();
        }
    }

    @Test
    void everyArgumentReachesTheProgramExactly() throws Exception {
        List<String> pieces = List.of("", "a", " ", "\"", "\\", "\t", "\n", "%PATH%", "&", "^", "'", "{\"a\":\"b c\"}");
        List<String> arguments = new ArrayList<>(List.of("*", "projects={\"C:\\\\a b\\\\\"={}}"));
        pieces.forEach(first -> pieces.forEach(
                middle -> Stream.of("", "\"", "\\").forEach(last -> arguments.add(first + middle + last))));
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        Files.createFile(directory.resolve("matches-a-star"));

        int exitCode =
                new StandaloneSupervision().run("echo", echo(arguments), Map.of(), directory, new byte[0], out, out);

        assertThat(out.toString(UTF_8).lines().map(line -> URLDecoder.decode(line, UTF_8)))
                .containsExactlyElementsOf(arguments);
        assertThat(exitCode).isZero();
    }

    private static List<String> echo(List<String> arguments) {
        return Stream.concat(FakeAgent.command("echo").stream(), arguments.stream())
                .toList();
    }

    private ProcessLauncher launcher() {
        return new ProcessLauncher(directory, "supervisor", Map.of(), executor);
    }
}
