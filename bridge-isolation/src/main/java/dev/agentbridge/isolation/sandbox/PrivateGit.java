package dev.agentbridge.isolation.sandbox;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import dev.agentbridge.internal.os.Disk;
import dev.agentbridge.internal.os.Platform;
import dev.agentbridge.internal.os.Trash;
import dev.agentbridge.internal.os.Trees;
import dev.agentbridge.isolation.git.Git;
import dev.agentbridge.isolation.git.PrivateRepository;
import dev.agentbridge.isolation.git.SideWork;
import dev.agentbridge.model.BridgeException;
import dev.agentbridge.spi.SandboxProvider;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Gives a box its own copy of a private repository, which a task that runs in place gets only here. Not thread-safe. */
final class PrivateGit {
    private static final Path INSIDE = Path.of("/run/agent-bridge/git");
    private static final Path OWNERS_OBJECTS = Path.of("/run/agent-bridge/objects");

    /** The repository that was made for this box alone, and git in the owner's checkout. */
    private record InPlace(PrivateRepository repository, Git owner, Optional<String> start) {}

    private final SandboxProvider.Context context;
    private final Path dotGit;
    private final boolean hadDotGit;
    private @Nullable InPlace inPlace;

    PrivateGit(SandboxProvider.Context context) {
        this.context = context;
        this.dotGit = context.root().resolve(".git");
        this.hadDotGit = Files.exists(dotGit, NOFOLLOW_LINKS);
    }

    /** The checkout round a workspace, and its repository, which may lie elsewhere. */
    static List<Path> checkoutAround(Path workspace) {
        for (Path top = workspace; top != null; top = top.getParent()) {
            if (Files.exists(top.resolve(".git"))) {
                return Stream.concat(
                                Stream.of(top),
                                gitDirectory(top.resolve(".git")).map(PrivateGit::commonDirectory).stream())
                        .toList();
            }
        }
        return List.of(workspace);
    }

    void mount(Mounts mounts) throws IOException {
        if (Files.isSymbolicLink(dotGit)) {
            throw new BridgeException(
                    BridgeException.Code.ISOLATION,
                    dotGit + " is a link, which a sandbox cannot keep from being replaced; remove it");
        }
        Optional<Path> found = gitDirectory(dotGit)
                .filter(this::belongsToRoot)
                .filter(any -> Platform.OS
                        .findProgram("git", context.ownerEnvironment())
                        .isPresent());
        if (found.isEmpty()) {
            if (hadDotGit) {
                mounts.hide(dotGit);
            }
            return;
        }
        Optional<PrivateRepository> tasks = PrivateRepository.withGitDirectory(found.get());
        PrivateRepository repository = tasks.isPresent() ? tasks.get() : copyOwners(found.get());
        mountObjects(repository.owner(), mounts);
        Path copy = repository.lend(git(), OWNERS_OBJECTS);
        if (Files.isDirectory(dotGit)) {
            mounts.replace(dotGit, copy);
        } else {
            mounts.replace(INSIDE, copy);
            mounts.replaceReadOnly(
                    dotGit, Files.writeString(context.scratch().resolve("dot-git"), "gitdir: " + INSIDE + "\n"));
        }
    }

    /** Deals with what would be lost, or would do harm, once the box is gone. */
    void close() throws IOException {
        if (!hadDotGit && Files.exists(dotGit, NOFOLLOW_LINKS)) {
            Path renamed = Files.move(dotGit, dotGit.resolveSibling(".git-from-sandbox-" + Disk.randomId()));
            context.warn(
                    "the task made a repository, whose hooks and settings would run outside the sandbox, so it was renamed to "
                            + renamed);
        }
        if (inPlace != null) {
            inPlace.repository().takeBack();
            new SideWork(inPlace.repository(), inPlace.owner())
                    .keep("in-place", inPlace.start().stream().toList(), context::warn);
            Trash.remove(inPlace.repository().folder());
        }
    }

    /** It lies among what is kept, so that a crash does not take the task's commits with it. */
    private PrivateRepository copyOwners(Path gitDirectory) throws IOException {
        Git owner = git().on(gitDirectory, context.root());
        Optional<String> start = owner.findCommit("HEAD");
        PrivateRepository repository = new PrivateRepository(context.keptFiles().resolve("git-" + Disk.randomId()));
        String head = owner.query("symbolic-ref", "-q", "HEAD")
                .map(branch -> "ref: " + branch)
                .or(() -> start)
                .orElseThrow();
        repository.create(owner, gitDirectory, commonDirectory(gitDirectory), context.root(), head);
        for (String name : Disk.names(gitDirectory)) {
            if (name.equals("index") || name.startsWith("sharedindex.")) {
                Trees.copyRegularFiles(
                        gitDirectory.resolve(name), repository.gitDirectory().resolve(name));
            }
        }
        inPlace = new InPlace(repository, owner, start);
        return repository;
    }

    private Git git() {
        return Git.in(context.root(), context.ownerEnvironment(), context.supervision());
    }

    private static void mountObjects(Path commonDirectory, Mounts mounts) {
        Path objects = Platform.real(commonDirectory.resolve("objects"));
        mounts.replaceReadOnly(OWNERS_OBJECTS, objects);
        Disk.read(objects.resolve("info/alternates"))
                .orElse("")
                .lines()
                .filter(line -> line.startsWith("/"))
                .forEach(borrowed -> mounts.read(Path.of(borrowed)));
        // LFS looks for its files beside each folder of objects that a repository borrows from.
        Path largeFiles = Platform.real(commonDirectory.resolve("lfs/objects"));
        if (Files.isDirectory(largeFiles)) {
            mounts.replaceReadOnly(OWNERS_OBJECTS.resolveSibling("lfs/objects"), largeFiles);
        }
    }

    /** A {@code .git} file can name any repository, so it counts only if that repository names it back. */
    private boolean belongsToRoot(Path gitDirectory) {
        return gitDirectory.equals(dotGit)
                || pointer(gitDirectory.resolve("gitdir"), "")
                        .filter(dotGit::equals)
                        .isPresent();
    }

    private static Optional<Path> gitDirectory(Path dotGit) {
        return (Files.isDirectory(dotGit) ? Optional.of(dotGit) : pointer(dotGit, "gitdir: "))
                .filter(directory -> Files.isRegularFile(directory.resolve("HEAD")));
    }

    private static Path commonDirectory(Path gitDirectory) {
        return pointer(gitDirectory.resolve("commondir"), "").orElse(gitDirectory);
    }

    /** The path that one of git's one-line files names. */
    private static Optional<Path> pointer(Path file, String prefix) {
        return Optional.of(file)
                .filter(Files::isRegularFile)
                .flatMap(Disk::read)
                .map(String::strip)
                .filter(text -> text.startsWith(prefix) && text.indexOf(0) < 0)
                .map(text -> Platform.real(file.resolveSibling(text.substring(prefix.length()))));
    }
}
