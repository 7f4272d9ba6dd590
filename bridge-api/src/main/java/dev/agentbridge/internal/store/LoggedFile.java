package dev.agentbridge.internal.store;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.agentbridge.internal.json.Json;
import dev.agentbridge.internal.os.Disk;
import dev.agentbridge.internal.os.Platform;
import dev.agentbridge.model.BridgeException;
import dev.agentbridge.spi.TaskStore;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A JSON file that changes together with a commit to the store, or not at all. The new content waits beside the file under an id,
 * and the commit writes that id into the decision log. So after a crash the log tells whether the content counts, with any
 * {@link TaskStore}. Thread-safe.
 */
public final class LoggedFile {
    /** The log that tells which changes count. */
    public static final String LOG = "decisions";

    /** The field that holds a change's id, in the file and in the log. */
    public static final String CHANGE = "change";

    private final Path file;
    private volatile @Nullable TaskStore store;

    public LoggedFile(Path file) {
        this.file = file;
    }

    /** The store is made after the configuration has been read, so it is named later. */
    public void logIn(TaskStore taskStore) {
        this.store = taskStore;
    }

    /** The text, or empty if there is no file. It may take the store's lock, so the caller holds no monitor. */
    public Optional<String> read() {
        if (Files.exists(beside(".next"))) {
            requireNonNull(store).exclusively(this::settle);
        }
        Optional<String> text = Disk.read(file);
        if (text.isEmpty() && Files.isSymbolicLink(file)) {
            throw Disk.failure("follow the link", file, new NoSuchFileException(file.toString()));
        }
        return text;
    }

    /** The caller has held the store's lock since it read the file. The commit gets the id that it must log. */
    public void replace(ObjectNode content, Consumer<String> commit) {
        String change = Disk.randomId();
        try {
            Disk.replace(beside(".next"), Json.writeIndented(content.put(CHANGE, change)) + "\n", beside(".tmp"));
        } catch (IOException e) {
            throw Disk.failure("write", file, e);
        }
        // A commit that throws may yet be completed from the journal, so the next reader settles that case.
        commit.accept(change);
        putInPlace();
    }

    /** Completes or drops the change of a writer that failed or died. */
    private boolean settle() {
        Path next = beside(".next");
        String change = Json.text(Json.read(Disk.read(next).orElse("")), CHANGE);
        boolean logged = !change.isEmpty()
                && requireNonNull(store).lines(LOG).stream()
                        .anyMatch(line -> line.contains(change)
                                && Json.text(Json.read(line), CHANGE).equals(change));
        if (!logged) {
            Disk.delete(next);
        } else if (file.toFile().lastModified() > next.toFile().lastModified()) {
            throw new BridgeException(
                    BridgeException.Code.STORAGE,
                    file + " was edited while an interrupted change waited in " + next
                            + "; copy what is missing from that file, and remove it");
        } else {
            putInPlace();
        }
        return logged;
    }

    private void putInPlace() {
        try {
            Disk.syncDirectory(Disk.parent(Disk.rename(beside(".next"), Platform.real(file))));
        } catch (IOException e) {
            throw Disk.failure("finish a write, which the next command will complete, to", file, e);
        }
    }

    private Path beside(String suffix) {
        Path real = Platform.real(file);
        return real.resolveSibling(real.getFileName() + suffix);
    }
}
