package dev.agentbridge.internal.os;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DiskTest {
    @Test
    void aFileIsReplacedWhileOthersReadIt(@TempDir Path directory) throws Exception {
        Path file = directory.resolve("record");
        Disk.replace(file, "version 0");
        CompletableFuture<Void> writing = CompletableFuture.runAsync(() -> {
            for (int version = 1; version <= 100; version++) {
                try {
                    Disk.replace(file, "version " + version);
                } catch (IOException e) {
                    throw new UncheckedIOException(e);
                }
            }
        });

        while (!writing.isDone()) {
            assertThat(Disk.read(file).orElseThrow()).startsWith("version ");
            Thread.sleep(1);
        }

        writing.join();
        assertThat(file).hasContent("version 100");
    }

    @Test
    void aLockLeavesNoFile(@TempDir Path directory) {
        FileMutex.holding(directory.resolve("lock"), "another", new Patience(() -> false, line -> {}), () -> true);

        assertThat(directory).isEmptyDirectory();
    }
}
