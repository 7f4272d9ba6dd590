package dev.agentbridge.isolation.apply;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import dev.agentbridge.internal.os.Disk;
import dev.agentbridge.isolation.git.CaseChanges;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Takes back what an unfinished apply has written. It is safe to run again after a crash at any point. Not thread-safe. */
final class Rollback {
    private final Path top;
    private final Path oldFiles;
    private final Path newFiles;
    private final List<String> paths;
    private final Function<String, List<String>> otherSpellings;
    private @Nullable IOException failure;

    /** The folder is the journal's, with the files from before the apply and those that it was to write. */
    Rollback(Path top, Path files, List<String> paths) {
        this.top = top;
        this.oldFiles = files.resolve("old");
        this.newFiles = files.resolve("new");
        this.paths = paths;
        this.otherSpellings = CaseChanges.otherSpellingsAmong(paths);
    }

    /** A file that cannot be restored does not keep the others from it. Its failure is thrown at the end. */
    void run(List<String> newFolders) throws IOException {
        paths.forEach(path -> attempt(() -> removeNew(path)));
        newFolders.stream()
                .map(top::resolve)
                .filter(folder -> Files.isDirectory(folder, NOFOLLOW_LINKS))
                .forEach(folder -> folder.toFile().delete());
        paths.forEach(path -> attempt(() -> restoreOld(path)));
        if (failure != null) {
            throw failure;
        }
    }

    /** Only a file that still has our new content is removed. Any other content is the original or a later edit by the owner. */
    private boolean removeNew(String path) throws IOException {
        Path file = top.resolve(path);
        file.resolveSibling(ApplyJournal.DRAFT).toFile().delete();
        return isThere(path)
                && isSame(file, newFiles.resolve(path))
                && !isNotYetRenamed(path)
                && Disk.whenFree(() -> Files.deleteIfExists(file));
    }

    private boolean restoreOld(String path) throws IOException {
        boolean isMissing = Files.isRegularFile(oldFiles.resolve(path)) && !isThere(path);
        if (isMissing) {
            ApplyJournal.place(oldFiles.resolve(path), top.resolve(path));
        }
        return isMissing;
    }

    /** A rename to another case may change no content. Only the name then tells the original, which may be the file that stopped the apply. */
    private boolean isNotYetRenamed(String path) throws IOException {
        List<String> others = otherSpellings.apply(path);
        if (others.isEmpty()) {
            return false;
        }
        Optional<String> name = listedName(path);
        return name.isPresent()
                && CaseChanges.isListed(oldFiles, name.get())
                && isSame(top.resolve(name.get()), oldFiles.resolve(name.get()));
    }

    /** Some drivers still report a deleted file under its other spelling for a while, but never list it. */
    private boolean isThere(String path) {
        return Files.exists(top.resolve(path), NOFOLLOW_LINKS)
                && (otherSpellings.apply(path).isEmpty() || listedName(path).isPresent());
    }

    private Optional<String> listedName(String path) {
        return Stream.concat(Stream.of(path), otherSpellings.apply(path).stream())
                .filter(name -> CaseChanges.isListed(top, name))
                .findFirst();
    }

    private void attempt(Disk.Step<Boolean> step) {
        try {
            step.run();
        } catch (IOException e) {
            failure = e;
        }
    }

    private static boolean isSame(Path one, Path other) throws IOException {
        return Files.isRegularFile(one, NOFOLLOW_LINKS) && Files.isRegularFile(other) && Files.mismatch(one, other) < 0;
    }
}
