package dev.agentbridge.internal.store;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.agentbridge.internal.json.Json;
import dev.agentbridge.internal.os.Disk;
import dev.agentbridge.internal.os.FileMutex;
import dev.agentbridge.internal.os.Patience;
import dev.agentbridge.model.Subscription;
import dev.agentbridge.spi.TaskStore;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import java.util.function.Supplier;

/**
 * A store of one file per record, one empty file per index entry, and one file per log. A commit that touches several
 * files is first written to a journal, which whoever comes next replays after a crash.
 */
public final class FileTaskStore implements TaskStore {
    private static final String RECORD = ".json";

    private final Path root;
    private final Path tasks;
    private final Path indexes;
    private final Path journal;
    // Every write uses this one draft, so a killed writer's draft, which may hold an unmasked request, is replaced by
    // the next write.
    private final Path draft;
    private final ChangeNotifier notifier;
    private final WriteTracker writes;
    private final Patience patience;

    public FileTaskStore(Path root, Executor executor, Patience patience) {
        this.patience = patience;
        this.root = root;
        this.tasks = root.resolve("tasks");
        this.indexes = root.resolve("index");
        this.journal = root.resolve("journal.json");
        this.draft = root.resolve("draft.tmp");
        this.notifier = new ChangeNotifier(root.resolve("signals"), executor);
        this.writes = new WriteTracker(tasks, new StateDirectory(root).cache().resolve("written"));
    }

    @Override
    public Optional<String> read(String id) {
        awaitJournal();
        return Disk.read(tasks.resolve(id + RECORD));
    }

    @Override
    public List<String> ids() {
        awaitJournal();
        return Disk.names(tasks).stream()
                .filter(name -> name.endsWith(RECORD))
                .map(name -> name.substring(0, name.length() - RECORD.length()))
                .toList();
    }

    @Override
    public List<String> ids(String index) {
        awaitJournal();
        return Disk.names(indexes.resolve(index));
    }

    @Override
    public List<String> lines(String log) {
        return Disk.read(log(log).file()).orElse("").lines().toList();
    }

    /** A log, for reading a part of it. */
    public LogFile log(String name) {
        awaitJournal();
        return logFile(name);
    }

    public WriteTracker writes() {
        awaitJournal();
        return writes;
    }

    /** When a record was last written, in epoch milliseconds. */
    public long writtenAt(String id) {
        return tasks.resolve(id + RECORD).toFile().lastModified();
    }

    @Override
    public <T> T exclusively(Supplier<T> work) {
        return FileMutex.holding(root.resolve("lock"), "another writer to " + root, patience, () -> {
            Disk.read(journal).ifPresent(this::replay);
            return work.get();
        });
    }

    @Override
    public void commit(List<Entry> entries, String log, List<String> lines) {
        try {
            long logLength = logFile(log).length();
            boolean severalSteps = entries.size() + lines.size() > 1;
            if (severalSteps) {
                ObjectNode plan = Json.object()
                        .put("format", Format.CURRENT)
                        .put("log", log)
                        .put("log_length", logLength);
                plan.set("lines", Json.array(lines));
                plan.set(
                        "entries",
                        Json.array(
                                entries,
                                entry -> Json.object()
                                        .put("id", entry.id())
                                        .put("document", entry.document())
                                        .set("indexes", Json.array(entry.indexes()))));
                Disk.replace(journal, Json.write(plan), draft);
            }
            write(entries, log, logLength, lines, severalSteps);
        } catch (IOException e) {
            throw Disk.failure(
                    journal.toFile().exists()
                            ? "finish a write, which the next command will complete, in"
                            : "write to the state directory",
                    root,
                    e);
        }
    }

    @Override
    public void delete(String id) {
        Disk.delete(draft);
        try {
            writes.track(id, () -> Disk.whenFree(() -> Files.deleteIfExists(tasks.resolve(id + RECORD))));
        } catch (IOException e) {
            throw Disk.failure("delete", tasks.resolve(id + RECORD), e);
        }
        unlist(id, Set.of());
    }

    @Override
    public Subscription watch(Consumer<String> listener) {
        return notifier.listen(listener);
    }

    /** A reader must not see half of a commit, whether its writer is busy or dead. */
    private void awaitJournal() {
        if (journal.toFile().exists()) {
            exclusively(() -> true);
        }
    }

    private void replay(String text) {
        JsonNode plan = Format.parse(journal.toString(), text);
        List<Entry> entries = Json.list(
                plan.path("entries"),
                entry -> new Entry(
                        entry.path("id").asText(),
                        entry.path("document").asText(),
                        Set.copyOf(Json.texts(entry.path("indexes")))));
        try {
            write(
                    entries,
                    plan.path("log").asText(),
                    plan.path("log_length").asLong(),
                    Json.texts(plan.path("lines")),
                    true);
        } catch (IOException e) {
            throw Disk.failure("finish an interrupted write to", root, e);
        }
    }

    /** Every step can be repeated. */
    private void write(List<Entry> entries, String log, long logLength, List<String> lines, boolean journaled)
            throws IOException {
        for (Entry entry : entries) {
            for (String index : entry.indexes()) {
                if (Disk.create(indexes.resolve(index).resolve(entry.id()))) {
                    Disk.syncDirectory(indexes.resolve(index));
                }
            }
            writes.track(
                    entry.id(), () -> Disk.replace(tasks.resolve(entry.id() + RECORD), entry.document() + "\n", draft));
            unlist(entry.id(), entry.indexes());
        }
        if (!lines.isEmpty()) {
            logFile(log).append(logLength, lines);
        }
        if (journaled) {
            Disk.whenFree(() -> Files.deleteIfExists(journal));
            Disk.syncDirectory(root);
        }
        entries.forEach(entry -> notifier.announce(entry.id()));
    }

    private void unlist(String id, Set<String> except) {
        Disk.names(indexes).stream()
                .filter(index -> !except.contains(index))
                .forEach(index -> Disk.delete(indexes.resolve(index).resolve(id)));
    }

    private LogFile logFile(String log) {
        return new LogFile(root.resolve(log + ".jsonl"));
    }
}
