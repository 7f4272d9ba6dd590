package dev.agentbridge.isolation.apply;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.agentbridge.internal.json.Json;
import dev.agentbridge.internal.os.Disk;
import dev.agentbridge.internal.os.FileMutex;
import dev.agentbridge.internal.os.Platform;
import dev.agentbridge.internal.os.Trash;
import dev.agentbridge.internal.store.Format;
import dev.agentbridge.isolation.git.CaseChanges;
import dev.agentbridge.isolation.git.Checkout;
import dev.agentbridge.isolation.git.Delta;
import dev.agentbridge.isolation.git.Git;
import dev.agentbridge.isolation.git.TemporaryIndex;
import dev.agentbridge.model.BridgeException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * Writes files into the checkout, all or nothing. The new contents and copies of the old are prepared in the git
 * directory, and a plan is stored before the first file is touched. The apply takes effect in one atomic step, when the
 * plan is renamed to a receipt or, if it commits, when git moves the ref. A plan that is still there marks an unfinished
 * apply, which the next apply rolls back, or finishes if its ref has moved.
 * Methods that write must be called inside {@link #exclusively}.
 */
public final class ApplyJournal {
    /** The name under which a file is written before it is renamed into place. */
    static final String DRAFT = ".agent-bridge-draft";

    /**
     * A ref to point at a new commit.
     *
     * @param expected what it points at now; empty for a new branch
     */
    record RefUpdate(String ref, String expected, String commit) {}

    private final Checkout checkout;
    private final Path directory;
    private final Path plan;

    public ApplyJournal(Checkout checkout) {
        this.checkout = checkout;
        this.directory = checkout.gitDirectory().resolve("agent-bridge-apply");
        this.plan = directory.resolve("plan.json");
    }

    /** Runs work under the checkout's apply lock, after rolling back any apply whose process died. */
    public <T> T exclusively(Supplier<T> work) {
        Path lock = checkout.gitDirectory().resolve("agent-bridge-apply.lock");
        return FileMutex.holding(
                lock, "another apply to " + checkout.top(), checkout.git().patience(), () -> {
                    settle();
                    return work.get();
                });
    }

    public boolean isUnfinished() {
        return Files.exists(directory);
    }

    /** The file that proves that an apply finished. The caller deletes it once it has recorded the outcome itself. */
    public Path receipt(String id) {
        return checkout.gitDirectory().resolve("agent-bridge-applied-" + id);
    }

    void write(String id, List<Delta> writes, Optional<RefUpdate> update, Path scratch) {
        try {
            CaseChanges caseChanges = CaseChanges.among(writes);
            Path files = prepare(writes, caseChanges, planFor(id, update), scratch);
            checkout.git().patience().requireNotStopped("anything was applied");
            for (Delta write : writes) {
                if (!write.after().exists()) {
                    Disk.whenFree(() -> Files.deleteIfExists(target(write.path())));
                }
            }
            // A folder takes a new spelling only if it is made anew.
            caseChanges.oldPathsInRenamedFolders().forEach(old -> removeEmptyParents(target(old)));
            for (Delta write : writes) {
                if (write.after().exists()) {
                    place(files.resolve("new").resolve(write.path()), target(write.path()));
                }
            }
            if (update.isPresent()) {
                RefUpdate move = update.get();
                checkout.git()
                        .withBridgeIdentity()
                        .text("update-ref", "-m", "agent-bridge: apply", move.ref(), move.commit(), move.expected());
            } else {
                writeReceipt(id);
            }
        } catch (IOException e) {
            throw Disk.failure("apply the changes to", checkout.top(), e);
        } finally {
            settle();
        }
        writes.stream()
                .filter(write -> !write.after().exists())
                .forEach(write -> removeEmptyParents(target(write.path())));
    }

    private static ObjectNode planFor(String id, Optional<RefUpdate> update) {
        return update.map(move -> newPlan()
                        .put("id", id)
                        .put("ref", move.ref())
                        .put("expected", move.expected())
                        .put("commit", move.commit()))
                .orElseGet(ApplyJournal::newPlan);
    }

    private void writeReceipt(String id) throws IOException {
        Disk.rename(plan, receipt(id));
        Disk.syncDirectory(checkout.gitDirectory());
    }

    private Path prepare(List<Delta> writes, CaseChanges caseChanges, ObjectNode json, Path scratch)
            throws IOException {
        // Each apply gets a new folder, since a git process left behind by a crashed apply may still write to the old
        // one.
        Path files = Disk.directory(directory.resolve(Disk.randomId()));
        List<Delta> written =
                writes.stream().filter(write -> write.after().exists()).toList();
        if (writes.stream().anyMatch(write -> ("/" + write.path()).endsWith("/.gitattributes"))) {
            // Git prefers a work tree's attributes to the index's, and the checkout's are still the old ones.
            try (TemporaryIndex index = checkout.snapshot(scratch)) {
                checkout.gitForWriting(Disk.directory(files.resolve("new")))
                        .withIndex(index.put(writes).file())
                        .runWithInput(
                                written.stream().map(Delta::path).toList(), UTF_8, "checkout-index", "-z", "--stdin");
            }
        } else if (!written.isEmpty()) {
            try (TemporaryIndex index = TemporaryIndex.empty(checkout.git(), scratch)) {
                index.put(written).git().text("checkout-index", "--all", "--prefix=" + files.resolve("new") + "/");
            }
        }
        Set<String> newFolders = new TreeSet<>(Comparator.reverseOrder());
        caseChanges
                .folders()
                .filter(folder -> !CaseChanges.isListed(checkout.top(), folder))
                .forEach(newFolders::add);
        for (Delta write : writes) {
            Path target = target(write.path());
            if (Files.isRegularFile(target, NOFOLLOW_LINKS)
                    && !caseChanges.isOnlyAnAlias(checkout.top(), write.path())) {
                TemporaryIndex.copy(target, files.resolve("old").resolve(write.path()));
                keepPermissions(target, files.resolve("new").resolve(write.path()), write);
            }
            for (Path folder = Disk.parent(target); !Files.isDirectory(folder); folder = Disk.parent(folder)) {
                newFolders.add(checkout.top().relativize(folder).toString());
            }
        }
        // Deleted paths come first, so that a rollback restores a file that was renamed to another case under its old
        // name.
        List<String> paths = writes.stream()
                .sorted(Comparator.comparing(write -> write.after().exists()))
                .map(Delta::path)
                .toList();
        json.put("files", String.valueOf(files.getFileName())).set("paths", Json.array(paths));
        Disk.replace(plan, Json.write(json.set("new_folders", Json.array(newFolders))));
        return files;
    }

    /** Finishes or undoes the stored plan, if there is one, and clears the journal. It is safe to run again after a crash at any point. */
    private void settle() {
        JsonNode json = readPlan();
        try {
            if (json.has("ref")
                    && isOnRef(json.path("commit").asText(), json.path("ref").asText())) {
                stage(json.path("expected").asText(), json.path("commit").asText());
                writeReceipt(json.path("id").asText());
            } else {
                rollBack(json);
            }
        } catch (IOException e) {
            throw Disk.failure("roll back an apply, whose old files are kept in", directory, e);
        }
        Trash.remove(directory);
    }

    private boolean isOnRef(String commit, String ref) {
        Git git = checkout.git();
        return git.findCommit(ref)
                .filter(tip -> tip.equals(commit)
                        || (git.findCommit(commit).isPresent()
                                && git.query("merge-base", "--is-ancestor", commit, tip)
                                        .isPresent()))
                .isPresent();
    }

    /** Brings the owner's index up to a commit that was made in the checkout, unless the owner has moved on from that. */
    private void stage(String parent, String commit) {
        if (!parent.isEmpty() && checkout.head().equals(commit)) {
            TemporaryIndex.put(checkout.git(), Delta.between(checkout.git(), parent, commit));
            checkout.git().tryText("update-index", "-q", "--refresh");
        }
    }

    private void rollBack(JsonNode json) throws IOException {
        new Rollback(
                        checkout.top(),
                        directory.resolve(json.path("files").asText()),
                        Json.texts(json.path("paths")).stream()
                                .filter(path -> !Checkout.leadsThroughLink(checkout.top(), path))
                                .toList())
                .run(Json.texts(json.path("new_folders")));
        Files.deleteIfExists(plan);
    }

    private static ObjectNode newPlan() {
        return Json.object().put("format", Format.CURRENT);
    }

    /**
     * Throws on a plan that it cannot read, so that the journal is kept: it may hold the only copies of the owner's old
     * files.
     */
    private JsonNode readPlan() {
        JsonNode json = Disk.read(plan).map(Json::read).orElseGet(ApplyJournal::newPlan);
        int format = json.path("format").asInt();
        if (format > Format.CURRENT) {
            throw new BridgeException(
                    BridgeException.Code.NEWER_FORMAT,
                    "a newer version left an unfinished apply in " + directory
                            + "; run that version, which rolls it back");
        }
        if (format < 1) {
            throw new BridgeException(
                    BridgeException.Code.DAMAGED_RECORD,
                    "the plan of an unfinished apply is damaged; take back the files that you miss from " + directory
                            + ", then remove that folder");
        }
        return json;
    }

    /** Copies beside the target and renames, so that the target is never half written. */
    static void place(Path source, Path target) throws IOException {
        if (Files.isDirectory(target, NOFOLLOW_LINKS)) {
            try (Stream<Path> emptyFolders = Files.walk(target)) {
                emptyFolders
                        .filter(folder -> Files.isDirectory(folder, NOFOLLOW_LINKS))
                        .sorted(Comparator.reverseOrder())
                        .forEach(folder -> folder.toFile().delete());
            }
        }
        Path draft = Files.createDirectories(Disk.parent(target)).resolve(DRAFT);
        Files.copy(source, draft, StandardCopyOption.COPY_ATTRIBUTES, StandardCopyOption.REPLACE_EXISTING);
        Disk.rename(draft, target);
    }

    /** Git knows only the executable bit, and a file that its owner made private should stay so. */
    private static void keepPermissions(Path old, Path replacement, Delta write) throws IOException {
        if (Platform.OS.isPosix() && write.before().mode().equals(write.after().mode())) {
            Files.setPosixFilePermissions(replacement, Files.getPosixFilePermissions(old));
        }
    }

    private void removeEmptyParents(Path file) {
        Path folder = Disk.parent(file);
        while (!checkout.workspace().startsWith(folder)
                && Files.isDirectory(folder, NOFOLLOW_LINKS)
                && folder.toFile().delete()) {
            folder = Disk.parent(folder);
        }
    }

    private Path target(String path) {
        return checkout.top().resolve(path);
    }
}
