package dev.agentbridge.internal.store;

import dev.agentbridge.internal.os.Disk;
import dev.agentbridge.model.Subscription;
import java.io.IOException;
import java.nio.file.ClosedWatchServiceException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardWatchEventKinds;
import java.nio.file.WatchKey;
import java.nio.file.WatchService;
import java.util.concurrent.Executor;
import java.util.function.Consumer;

/** Tells other processes which record changed, by making and removing a file of that name in a watched directory. */
final class ChangeNotifier {
    private final Path directory;
    private final Executor executor;

    ChangeNotifier(Path directory, Executor executor) {
        this.directory = directory;
        this.executor = executor;
    }

    void announce(String id) {
        try {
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
