package dev.agentbridge.internal.permission.rules;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.agentbridge.internal.os.Platform;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * One worktree of a repository, as its {@code .git} describes it. All paths are real ones. Immutable.
 *
 * @param repository the same for all its worktrees: the top of the main one or, where there is none, the git directory
 * @param isConfirmed whether the repository names this worktree in turn. Anyone can write a {@code .git} that names a repository.
 */
public record RepositoryLayout(Path top, Path repository, boolean isConfirmed) {
    private static final int MOST_BYTES_READ = 64 << 10;
    private static final Pattern GIT_FILE = Pattern.compile("\\Agitdir: (.+)");
    private static final Pattern FIRST_LINE = Pattern.compile("\\A(.+)");
    private static final Pattern CORE_WORKTREE = Pattern.compile("(?m)^\\s*worktree = \"?(.+?)\"?$");

    /** The checkouts that hold a path, innermost first. */
    public static List<RepositoryLayout> around(Path path) {
        return topsAround(path).map(RepositoryLayout::at).toList();
    }

    /** The directory under which settings are remembered for the repository that holds this one, so that they outlast a worktree. */
    public static Path homeOf(Path directory) {
        return topsAround(directory)
                .findFirst()
                .map(RepositoryLayout::at)
                .map(checkout -> checkout.isConfirmed ? checkout.repository : checkout.top)
                .orElse(directory);
    }

    /** The worktree of the same repository that holds a path. */
    public Optional<RepositoryLayout> siblingAround(Path path) {
        return topsAround(path)
                .map(RepositoryLayout::at)
                .filter(other -> other.repository.equals(repository))
                .findFirst();
    }

    /** This worktree's counterpart of a path in another. */
    public Path counterpart(RepositoryLayout sibling, Path path) {
        return top.resolve(sibling.top.relativize(path));
    }

    static Stream<Path> topsAround(Path path) {
        return Stream.iterate(path, Objects::nonNull, Path::getParent).filter(top -> Files.exists(top.resolve(".git")));
    }

    private static RepositoryLayout at(Path top) {
        Path own = gitDirectoryOf(top);
        Path common = pathIn(own, "commondir", FIRST_LINE).orElse(own);
        // A submodule's git directory lies elsewhere, and names its checkout in its settings.
        Path repository = Optional.ofNullable(common.getParent())
                .filter(main -> gitDirectoryOf(main).equals(common))
                .or(() -> pathIn(common, "config", CORE_WORKTREE)
                        .filter(main -> gitDirectoryOf(main).equals(common)))
                .orElse(common);
        boolean isLinked = common.resolve("worktrees").equals(own.getParent())
                && pathIn(own, "gitdir", FIRST_LINE).equals(Optional.of(top.resolve(".git")));
        return new RepositoryLayout(top, repository, isLinked || repository.equals(top));
    }

    private static Path gitDirectoryOf(Path top) {
        return pathIn(top, ".git", GIT_FILE).orElseGet(() -> Platform.real(top.resolve(".git")));
    }

    /** The path that one of git's files names, which may be relative to the file's directory. */
    private static Optional<Path> pathIn(Path directory, String name, Pattern line) {
        Path file = directory.resolve(name);
        if (!Files.isRegularFile(file)) {
            return Optional.empty();
        }
        try (InputStream in = new FileInputStream(file.toFile())) {
            return line.matcher(new String(in.readNBytes(MOST_BYTES_READ), UTF_8))
                    .results()
                    .findFirst()
                    .map(found -> directory.resolve(found.group(1)))
                    .filter(Files::exists)
                    .map(Platform::real);
        } catch (IOException | InvalidPathException unusableForGitToo) {
            return Optional.empty();
        }
    }
}
