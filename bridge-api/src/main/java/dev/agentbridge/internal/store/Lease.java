package dev.agentbridge.internal.store;

import dev.agentbridge.internal.os.Disk;
import dev.agentbridge.internal.os.FileMutex;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * Proof that a supervisor is alive: a lock on a file of its name, which the system releases when the process dies.
 * Unlike a pid, it cannot be reused and holds across containers. Thread-safe.
 */
public final class Lease implements AutoCloseable {
    private final Path directory;
    private final String jvm;
    private final String name;
    private @Nullable RandomAccessFile held;

    public Lease(Path directory) {
        ProcessHandle self = ProcessHandle.current();
        this.directory = directory;
        this.jvm = self.pid() + "-"
                + self.info().startInstant().map(Instant::toEpochMilli).orElse(0L) + "-";
        this.name = jvm + Disk.randomId();
    }

    public String name() {
        return name;
    }

    /** Takes the lease if that has not happened yet, and returns its name. */
    public synchronized String take() {
        if (held == null) {
            try {
                Disk.create(directory.resolve(name));
                RandomAccessFile file =
                        new RandomAccessFile(directory.resolve(name).toFile(), "rw");
                if (file.getChannel().tryLock() == null) {
                    file.close();
                    throw new IOException("another process has locked it");
                }
                held = file;
            } catch (IOException e) {
                throw Disk.failure("write to the state directory", Disk.parent(directory), e);
            }
        }
        return name;
    }

    public boolean isAlive(String supervisor) {
        Path file = directory.resolve(supervisor);
        if (supervisor.startsWith(jvm)) {
            // Opening and closing the file here would release this JVM's own lock.
            return Files.exists(file);
        }
        // Java refuses two locks on one file within a JVM, so threads take turns to probe it.
        synchronized (FileMutex.monitorOf(file)) {
            try (FileInputStream probe = new FileInputStream(file.toFile())) {
                return probe.getChannel().tryLock(0, Long.MAX_VALUE, true) == null;
            } catch (IOException e) {
                return Files.isRegularFile(file);
            }
        }
    }

    /** Removes the files that dead supervisors left. A new file is spared, since its owner may be about to lock it. */
    public void sweep() {
        long aMinuteAgo = System.currentTimeMillis() - Duration.ofMinutes(1).toMillis();
        Disk.names(directory).stream()
                .filter(other -> directory.resolve(other).toFile().lastModified() < aMinuteAgo && !isAlive(other))
                .forEach(other -> Disk.delete(directory.resolve(other)));
    }

    @Override
    public synchronized void close() {
        if (held != null) {
            // Windows deletes no file that is open.
            try (RandomAccessFile file = held) {
                held = null;
            } catch (IOException e) {
                throw Disk.failure("close", directory.resolve(name), e);
            }
            Disk.delete(directory.resolve(name));
        }
    }
}
