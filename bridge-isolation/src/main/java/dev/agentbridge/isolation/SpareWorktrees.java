package dev.agentbridge.isolation;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;

import dev.agentbridge.internal.os.Disk;
import dev.agentbridge.internal.os.Platform;
import dev.agentbridge.internal.os.Trash;
import dev.agentbridge.model.BridgeException;
import dev.agentbridge.spi.IsolationProvider;
import java.io.DataInputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * A repository's stock of used worktrees, from which git makes a new one by writing only the files that differ. A spare holds
 * {@link UntouchedFiles} alone, with the index that git wrote before any agent ran, and git does not know of it. It only saves
 * time, so whatever goes wrong here ends in a worktree that is written in full. Processes claim a spare or a place for one by
 * renaming, and need no lock.
 *
 * @param stock the folder for the spares of all repositories
 * @param most how many spares a repository may have
 * @param fewestFiles the size below which a worktree is as quickly written as sifted
 */
record SpareWorktrees(Path stock, int most, int fewestFiles, Map<String, String> environment) {
    static final SpareWorktrees NONE = new SpareWorktrees(Path.of(""), 0, 0, Map.of());

    private static final int FEWEST_FILES = 1000;
    private static final String INDEX = "index";
    private static final String FILES = "files";
    private static final String TRACKED = "tracked";
    /** The {@link CheckoutSettings} that the files were written under. This is written last, so it also tells when they were. */
    private static final String SETTINGS = "settings";
    /** What is written within one tick of the file system's clock cannot be put in order. */
    private static final Duration CLOCK_TICK = Duration.ofMillis(10);

    static SpareWorktrees of(IsolationProvider.Context task) {
        return new SpareWorktrees(task.spares(), task.maxSpares(), FEWEST_FILES, task.environment());
    }

    /** Puts a spare's files and index into an empty worktree, if there is one that suits the commit. */
    void furnish(Worktree worktree, String commit) {
        for (Path place : places(worktree.checkout())) {
            Path spare = Trash.temporaryIn(stock);
            attemptIn(spare, () -> {
                Files.move(place, spare, ATOMIC_MOVE);
                if (suits(spare, worktree, commit)) {
                    // The index comes first, since git removes only those outdated files that it lists.
                    TemporaryIndex.copy(spare.resolve(INDEX), worktree.index());
                    moveUntouched(spare, spare.resolve(FILES), worktree.root(), UntouchedFiles.Check.ONLY_FOLDERS);
                }
            });
            if (Files.exists(worktree.index())) {
                return;
            }
        }
    }

    /** Notes what git has just written, in a folder that no agent can reach, so that it can be taken back later. */
    void noteWritten(Worktree worktree, Path scratch) {
        attempt(() -> {
            if (!places(worktree.checkout()).isEmpty()
                    && entriesIn(worktree.index()) >= fewestFiles
                    && FileStatus.showsEveryChangeIn(worktree.root())) {
                Path notes = notesOn(worktree, scratch);
                TemporaryIndex.copy(worktree.index(), notes.resolve(INDEX));
                seal(notes, CheckoutSettings.of(worktree.checkout(), environment));
            }
        });
    }

    /** Makes a spare of a worktree that is about to be removed, if there is a place for one. */
    void takeBack(Worktree worktree, Path scratch) {
        Path notes = notesOn(worktree, scratch);
        Path work = Trash.temporaryIn(stock);
        attemptIn(work, () -> {
            Optional<Path> place = places(worktree.checkout()).stream()
                    .filter(Files::notExists)
                    .findFirst();
            if (place.isEmpty() || !Files.exists(notes.resolve(SETTINGS)) || Disk.isNearlyFull(notes)) {
                return;
            }
            // Moved away first, so that a crash never leaves a task with half a worktree.
            Path used = Files.move(worktree.root(), Disk.directory(work).resolve("used"), ATOMIC_MOVE);
            Path spare = Files.move(notes, work.resolve("spare"), ATOMIC_MOVE);
            Path files = Files.createDirectory(spare.resolve(FILES));
            Files.writeString(spare.resolve(TRACKED), unfilteredFiles(worktree.checkout(), spare));
            moveUntouched(spare, used, files, UntouchedFiles.Check.EVERY_FILE);
            seal(spare, Files.readString(spare.resolve(SETTINGS)));
            Files.move(spare, place.get(), ATOMIC_MOVE);
        });
        Trash.remove(notes);
    }

    private List<Path> places(Checkout checkout) {

        String repository =
                HexFormat.of().toHexDigits(checkout.commonDirectory().toString().hashCode());
        return IntStream.range(0, most)
                .mapToObj(number -> stock.resolve(repository + "-" + number))
                .toList();
    }

    /** Git would leave a file as it is although other settings or attributes now ask for other bytes. */
    private boolean suits(Path spare, Worktree worktree, String commit) throws IOException {
        return Files.readString(spare.resolve(SETTINGS)).equals(CheckoutSettings.of(worktree.checkout(), environment))
                && gitOn(worktree.checkout(), spare)
                        .query("diff-index", "--cached", "--quiet", commit, "--", ":(glob,icase)**/.gitattributes")
                        .isPresent();
    }

    /** A filter may give other bytes each time, so its files are always written anew. */
    private static String unfilteredFiles(Checkout checkout, Path spare) {
        return gitOn(checkout, spare).fields(UTF_8, "ls-files", "-z", "-t", "--", ":(attr:!filter)").stream()
                .filter(line -> line.startsWith("H "))
                .map(line -> line.substring(2))
                .collect(Collectors.joining("\0"));
    }

    /** The work tree holds no attributes file, so git reads those of the index, and none that an agent wrote. */
    private static Git gitOn(Checkout checkout, Path spare) {
        return checkout.gitForWorkTree(spare).withIndex(spare.resolve(INDEX)).with("GIT_LITERAL_PATHSPECS", "0");
    }

    private static void moveUntouched(Path spare, Path from, Path to, UntouchedFiles.Check check) throws IOException {
        UntouchedFiles.move(
                from,
                to,
                List.of(Files.readString(spare.resolve(TRACKED)).split("\0", -1)),
                FileStatus.of(spare.resolve(SETTINGS)).changedAt(),
                check);
    }

    private static void seal(Path folder, String settings) throws IOException {
        Platform.pause(CLOCK_TICK);
        Files.writeString(folder.resolve(SETTINGS), settings);
    }

    private static Path notesOn(Worktree worktree, Path scratch) {
        return scratch.resolve("written-" + worktree.root().getFileName());
    }

    /** An index starts with a signature, a version and this number, of four bytes each. */
    private static int entriesIn(Path index) throws IOException {
        try (DataInputStream header = new DataInputStream(Files.newInputStream(index))) {
            header.skipNBytes(8);
            return header.readInt();
        }
    }

    private interface Step {
        void run() throws IOException;
    }

    private static void attemptIn(Path temporary, Step step) {
        attempt(step);
        attempt(() -> Trash.remove(temporary));
    }

    private static void attempt(Step step) {
        try {
            step.run();
        } catch (IOException | BridgeException e) {
            // There is no spare then. A cancel or a full disk is reported by the caller's next step.
        }
    }
}
