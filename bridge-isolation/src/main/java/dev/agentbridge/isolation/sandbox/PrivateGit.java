package dev.agentbridge.isolation.sandbox;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.util.stream.Collectors.joining;

import dev.agentbridge.internal.os.Disk;
import dev.agentbridge.internal.os.Platform;
import dev.agentbridge.internal.os.Trash;
import dev.agentbridge.internal.os.Trees;
import dev.agentbridge.model.BridgeException;
import dev.agentbridge.model.SafeText;
import dev.agentbridge.spi.SandboxProvider;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** A repository of the box's own, with the owner's history, branches and index. Nothing that git does to it reaches the owner's. Not thread-safe. */
final class PrivateGit {
    private static final Path INSIDE = Path.of("/run/agent-bridge/git");
    private static final Path OWNERS_OBJECTS = Path.of("/run/agent-bridge/objects");
    private static final String WORKTREE = "worktrees/task";
    private static final int LONGEST_REFLOG = 1 << 20;
    private static final List<String> SHARED_FILES = List.of(
            "refs/heads", "refs/tags", "refs/remotes", "reftable", "shallow", "info/exclude", "info/attributes");
    private static final Pattern OWN_FILES = Pattern.compile("HEAD|index|sharedindex\\..*|reftable");
    private static final Pattern PACKED_REF =
            Pattern.compile("(?m)^\\p{XDigit}+ refs/(?:heads|tags|remotes)/.*\\n(?:\\^.*\\n)?");

    /** Remotes and helpers hold tokens, and filters need what is outside, so only these settings come along. */
    private static final String SAFE_SETTINGS =
            "^(core\\.(repositoryformatversion|filemode|ignorecase|symlinks|autocrlf|eol)|extensions\\.(objectformat|refstorage)|user\\.(name|email))$";

    private static final String DEFAULTS =
            "[user]\nname = Agent Bridge\nemail = agent-bridge@localhost\n[safe]\ndirectory = *\n[gc]\nauto = 0\n[maintenance]\nauto = false\n";

    private final SandboxProvider.Context context;
    private final Path dotGit;
    private final Path copy;
    private final boolean hadDotGit;

    PrivateGit(SandboxProvider.Context context) {
        this.context = context;
        this.dotGit = context.root().resolve(".git");
        this.copy = context.scratch().resolve("git");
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

    void mount(Mounts mounts, PrivateHome home) throws IOException {
        home.write(home.path().resolve(".gitconfig"), DEFAULTS);
        if (Files.isSymbolicLink(dotGit)) {
            throw new BridgeException(
                    BridgeException.Code.ISOLATION,
                    dotGit + " is a link, which a sandbox cannot keep from being replaced; use a worktree");
        }
        Optional<Path> found = gitDirectory(dotGit).filter(this::belongsToRoot);
        if (found.isEmpty()) {
            if (hadDotGit) {
                mounts.hide(dotGit);
            }
            return;
        }
        Path common = commonDirectory(found.get());
        copyShared(common, mounts);
        if (Files.isDirectory(dotGit)) {
            copyOwn(found.get(), copy);
            mounts.replace(dotGit, copy);
            return;
        }
        Path own = copy.resolve(WORKTREE);
        copyOwn(found.get(), own);
        Trees.copyRegularFiles(common.resolve("HEAD"), copy.resolve("HEAD"));
        Files.writeString(own.resolve("commondir"), "../..\n");
        Files.writeString(own.resolve("gitdir"), dotGit + "\n");
        mounts.replace(INSIDE, copy);
        mounts.replaceReadOnly(
                dotGit,
                Files.writeString(context.scratch().resolve("dot-git"), "gitdir: " + INSIDE.resolve(WORKTREE) + "\n"));
    }

    /** Deals with what would be lost, or would do harm, once the box is gone. */
    void close() throws IOException {
        if (!hadDotGit && Files.exists(dotGit, NOFOLLOW_LINKS)) {
            Path renamed = Files.move(dotGit, dotGit.resolveSibling(".git-from-sandbox-" + Disk.randomId()));
            context.warn(
                    "the task made a repository, whose hooks and settings would run outside the sandbox, so it was renamed to "
                            + renamed);
        }
        List<String> stashes = Pattern.compile("(?m)^\\p{XDigit}+ (\\p{XDigit}{40,64}) ")
                .matcher(Trees.readRegularFile(copy.resolve("logs/refs/stash"), LONGEST_REFLOG)
                        .orElse(""))
                .results()
                .map(entry -> entry.group(1))
                .limit(10)
                .toList();
        if (!stashes.isEmpty()) {
            Path kept = context.keepsakes().resolve("objects-" + Disk.randomId());
            Trees.copyRegularFiles(copy.resolve("objects"), kept);
            Trash.remove(kept.resolve("info"));
            stashes.forEach(stash -> context.warn(
                    "the task left work in a stash, which is not among its files; to get it back, run: GIT_ALTERNATE_OBJECT_DIRECTORIES="
                            + SafeText.shellWord(kept.toString()) + " git stash apply " + stash));
        }
    }

    /** A {@code .git} file can name any repository, so it counts only if that repository names it back. */
    private boolean belongsToRoot(Path gitDirectory) {
        return gitDirectory.equals(dotGit)
                || pointer(gitDirectory.resolve("gitdir"), "")
                        .filter(dotGit::equals)
                        .isPresent();
    }

    private void copyShared(Path common, Mounts mounts) throws IOException {
        Disk.directory(copy.resolve("refs"));
        for (String name : SHARED_FILES) {
            Trees.copyRegularFiles(common.resolve(name), copy.resolve(name));
        }
        Path packed = common.resolve("packed-refs");
        if (Files.exists(packed)) {
            Files.writeString(
                    copy.resolve("packed-refs"),
                    PACKED_REF
                            .matcher(Files.readString(packed, ISO_8859_1))
                            .results()
                            .map(MatchResult::group)
                            .collect(joining()),
                    ISO_8859_1);
        }
        Files.writeString(copy.resolve("config"), safeSettings(common));
        Path objects = Platform.real(common.resolve("objects"));
        mounts.replaceReadOnly(OWNERS_OBJECTS, objects);
        Disk.read(objects.resolve("info/alternates"))
                .orElse("")
                .lines()
                .filter(line -> line.startsWith("/"))
                .forEach(borrowed -> mounts.read(Path.of(borrowed)));
        Files.writeString(Disk.directory(copy.resolve("objects/info")).resolve("alternates"), OWNERS_OBJECTS + "\n");
    }

    private static void copyOwn(Path gitDirectory, Path to) throws IOException {
        Disk.directory(to);
        for (String name : Disk.names(gitDirectory)) {
            if (OWN_FILES.matcher(name).matches()) {
                Trees.copyRegularFiles(gitDirectory.resolve(name), to.resolve(name));
            }
        }
    }

    private String safeSettings(Path common) throws IOException {
        Optional<Path> git = Platform.OS.findProgram("git", context.ownerEnvironment());
        ByteArrayOutputStream found = new ByteArrayOutputStream();
        if (git.isPresent()) {
            context.supervision()
                    .run(
                            "git config",
                            List.of(
                                    git.get().toString(),
                                    "--git-dir",
                                    common.toString(),
                                    "config",
                                    "-z",
                                    "--get-regexp",
                                    SAFE_SETTINGS),
                            context.ownerEnvironment(),
                            context.scratch(),
                            new byte[0],
                            found,
                            OutputStream.nullOutputStream());
        }
        return Pattern.compile("(\\w+)\\.(\\w+)\\n([^\\x00\\n]*)\\x00")
                .matcher(found.toString(UTF_8))
                .results()
                .map(setting -> "[" + setting.group(1) + "]\n" + setting.group(2) + " = \""
                        + setting.group(3).replaceAll("[\"\\\\]", "\\\\$0") + "\"\n")
                .collect(joining());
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
