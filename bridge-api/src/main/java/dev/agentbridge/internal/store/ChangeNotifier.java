package dev.agentbridge.internal.store;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.agentbridge.internal.os.Disk;
import dev.agentbridge.internal.os.Platform;
import dev.agentbridge.model.BridgeException;
import dev.agentbridge.model.Subscription;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.ClosedWatchServiceException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardWatchEventKinds;
import java.nio.file.WatchKey;
import java.nio.file.WatchService;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/**
 * Tells other processes which record changed, by making and removing a file of that name in a watched directory. Where a watch would
 * miss so brief a file, one lasting file gets new content instead, which says only that some record has changed.
 */
record ChangeNotifier(Path directory, Executor executor) {
    private static final String LATEST = ".latest";
    private static final Duration LOOK_AGAIN = Duration.ofMillis(50);

    void announce(String id) {
        try {
            if (!Platform.OS.reportsFileChanges()) {
                try (OutputStream latest =
                        new FileOutputStream(directory.resolve(LATEST).toFile())) {
                    latest.write(Disk.randomId().getBytes(UTF_8));
                }
                return;
            }
            Path notice = directory.resolve(id);
            Files.deleteIfExists(notice);
            Files.delete(Files.createFile(notice));
        } catch (IOException nobodyListens) {
            // The directory exists only once somebody listens. A lost notice does no harm, since listeners also read
            // the store now and then.
        }
    }

    Subscription listen(Consumer<String> listener) {
        try {
            Disk.directory(directory);
            if (!Platform.OS.reportsFileChanges()) {
                return poll(listener);
            }
            WatchService watcher = directory.getFileSystem().newWatchService();
            try {
                directory.register(watcher, StandardWatchEventKinds.ENTRY_CREATE);
            } catch (IOException e) {
                watcher.close();
                throw e;
            }
            executor.execute(() -> relay(watcher, listener));
            return () -> close(watcher);
        } catch (IOException e) {
            throw Disk.failure("watch", directory, e);
        }
    }

    private Subscription poll(Consumer<String> listener) {
        CountDownLatch closed = new CountDownLatch(1);
        Optional<String> first = Disk.read(directory.resolve(LATEST));
        executor.execute(() -> {
            try {
                for (Optional<String> seen = first; !closed.await(LOOK_AGAIN.toMillis(), TimeUnit.MILLISECONDS); ) {
                    Optional<String> now = Disk.read(directory.resolve(LATEST));
                    if (!now.equals(seen)) {
                        seen = now;
                        listener.accept("");
                    }
                }
            } catch (InterruptedException | BridgeException ended) {
                // Listeners also read the store now and then.
            }
        });
        return closed::countDown;
    }

    private static void relay(WatchService watcher, Consumer<String> listener) {
        try {
            WatchKey key;
            do {
                key = watcher.take();
                key.pollEvents()
                        .forEach(event -> listener.accept(event.context() instanceof Path name ? name.toString() : ""));
            } while (key.reset());
        } catch (ClosedWatchServiceException | InterruptedException closed) {
            // The subscription, or the whole bridge, has ended.
        }
    }

    private void close(WatchService watcher) {
        try {
            watcher.close();
        } catch (IOException e) {
            throw Disk.failure("stop watching", directory, e);
        }
    }
}
