package dev.agentbridge;

import dev.agentbridge.model.BridgeException;
import dev.agentbridge.model.Subscription;
import dev.agentbridge.spi.TaskStore;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.Supplier;

/**
 * A store whose medium can be filled up and freed again.
 *
 * @param onAccess told each index that is listed and each record that is written, and may throw
 */
record FailingStore(TaskStore files, AtomicBoolean full, Consumer<String> onAccess) implements TaskStore {
    FailingStore(TaskStore files, AtomicBoolean full) {
        this(files, full, subject -> {});
    }

    @Override
    public void commit(List<Entry> entries, String log, List<String> lines) {
        if (full.get()) {
            throw new BridgeException(BridgeException.Code.STORAGE, "no space is left");
        }
        entries.forEach(entry -> onAccess.accept(entry.id()));
        files.commit(entries, log, lines);
    }

    @Override
    public Optional<String> read(String id) {
        return files.read(id);
    }

    @Override
    public List<String> ids() {
        return files.ids();
    }

    @Override
    public List<String> ids(String index) {
        onAccess.accept(index);
        return files.ids(index);
    }

    @Override
    public List<String> lines(String log) {
        return files.lines(log);
    }

    @Override
    public <T> T exclusively(Supplier<T> work) {
        return files.exclusively(work);
    }

    @Override
    public void delete(String id) {
        files.delete(id);
    }

    @Override
    public Subscription watch(Consumer<String> listener) {
        return files.watch(listener);
    }
}
