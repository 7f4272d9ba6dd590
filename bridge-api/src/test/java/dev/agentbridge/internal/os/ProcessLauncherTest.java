package dev.agentbridge.internal.os;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.agentbridge.internal.process.ProcessLauncher;
import dev.agentbridge.internal.process.ProcessSpec;
import dev.agentbridge.internal.process.SupervisedProcess;
import java.io.ByteArrayOutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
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
                            ProcessSpec.Purpose.AGENT, "task", List.of("/bin/echo", "last words"), Map.of(), directory),
                    (bytes, length) -> {
                        new CompletableFuture<Boolean>()
                                .completeOnTimeout(true, 3, TimeUnit.SECONDS)
                                .join();
                        kept.write(bytes, 0, length);
                    },
                    (bytes, length) -> {});
            assertThat(child.awaitExit(Duration.ofMinutes(2), () -> false)).isEqualTo(SupervisedProcess.Wait.EXITED);

            assertThat(child.stop()).isEmpty();
            assertThat(kept.toString(UTF_8)).isEqualTo("last words\n");
        }
    }

    @Test
    void aSweepSparesAProcessThatOnlyHasTheRecordedPid() throws Exception {
        Process stranger = new ProcessBuilder("sleep", "3600").start();
        try (ProcessLauncher launcher = launcher()) {
            LinuxProcess proc = LinuxProcess.of(stranger.pid()).orElseThrow();
            Files.createFile(directory.resolve(
                    "earlier." + proc.pid() + "-" + (proc.started() - 1) + "." + LinuxProcess.BOOT_AND_NAMESPACE));
            Files.createFile(directory.resolve("earlier." + proc.identity() + ".another-boot"));
            launcher.stopLeftovers("dead", "earlier");
            assertThat(LinuxProcess.of(proc.pid())).get().matches(now -> !now.zombie(), "runs on");

            Files.createFile(directory.resolve("ours." + proc.identity() + "." + LinuxProcess.BOOT_AND_NAMESPACE));
            launcher.stopLeftovers("dead", "ours");
            assertThat(stranger.waitFor()).isEqualTo(128 + 15);
        } finally {
            stranger.destroyForcibly();
        }
    }

    private ProcessLauncher launcher() {
        return new ProcessLauncher(directory, "supervisor", Map.of(), executor);
    }
}
