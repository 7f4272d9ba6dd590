package dev.agentbridge.isolation.sandbox;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.util.stream.Collectors.joining;

import dev.agentbridge.internal.os.Disk;
import dev.agentbridge.internal.os.Platform;
import dev.agentbridge.internal.os.Trees;
import dev.agentbridge.model.BridgeException;
import dev.agentbridge.spi.SandboxNeeds;
import dev.agentbridge.spi.SandboxProvider;
import java.io.IOException;
import java.nio.file.FileSystemLoopException;
import java.nio.file.FileVisitOption;
import java.nio.file.FileVisitResult;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.SimpleFileVisitor;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.PosixFilePermission;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;

/** The directories that a box has to itself: its home, its temporary files and its agent's folders. Not thread-safe. */
final class PrivateHome {
    private static final int MOST_SETTINGS_FILES = 20_000;
    private static final long LARGEST_WITH_KEYS = 64 << 20;
    private static final int MOST_KEPT = 100;
    private static final int MOST_NAMED = 5;

    /** What tools write into a home has a name with a dot, or one of two others. A few of those names are meant to last, though. */
    private static final Pattern MEANT_FOR_OUTSIDE = Pattern.compile(
            "(?!\\.|go/|snap/).*|\\.(bashrc|bash_profile|profile|zshrc|zprofile)|\\.(ssh|local/bin)/.*",
            Pattern.DOTALL);

    private final SandboxProvider.Context context;
    private final Mounts mounts;
    private final Path path;
    private final Path backing;

    /** What the bridge has put there itself. */
    private final List<Path> given = new ArrayList<>();

    PrivateHome(SandboxProvider.Context context, Mounts mounts) throws IOException {
        this.context = context;
        this.mounts = mounts;
        this.path = Platform.home(context.environment());
        if (!path.isAbsolute() || path.getParent() == null) {
            throw new BridgeException(
                    BridgeException.Code.SANDBOX_UNAVAILABLE,
                    "the sandbox cannot give a task a home of its own at \"" + path + "\"; set HOME to a directory");
        }
        Path temp = newDirectory();
        mounts.replace(Path.of("/tmp"), temp);
        mounts.replace(Path.of("/var/tmp"), temp);
        this.backing = newDirectory();
        mounts.replace(Platform.real(path), backing);
        mounts.recreateLinksTo(path);
    }

    Path path() {
        return path;
    }

    /** Makes a folder private and writable, and returns where it is outside. */
    Path folder(Path folder) throws IOException {
        if (mounts.backing(folder).isEmpty()) {
            mounts.replace(folder, newDirectory());
        }
        return Disk.directory(mounts.backing(folder).orElseThrow());
    }

    /** Gives a file this text inside. One that lies outside the box's own folders cannot be changed there. */
    void write(Path file, String text) throws IOException {
        given.add(file);
        if (mounts.backing(file).isPresent()) {
            Files.writeString(folder(Disk.parent(file)).resolve(file.getFileName()), text);
        } else {
            mounts.replaceReadOnly(file, Files.writeString(context.scratch().resolve(Disk.randomId()), text));
        }
    }

    void addAgentsFiles() throws IOException {
        SandboxNeeds needs = context.needs();
        for (Path folder : needs.folders()) {
            folder(folder);
        }
        for (Path setting : needs.settings()) {
            if (Files.exists(setting)) {
                given.add(setting);
                copySetting(setting, folder(Disk.parent(setting)).resolve(setting.getFileName()));
            }
        }
        for (Path session : needs.sessions()) {
            mounts.replace(session, Disk.directory(context.sessionStore(session)));
        }
    }

    /** Keeps and reports what was written into the home but seems meant for the owner's. */
    void reportDroppedFiles() throws IOException {
        List<Path> dropped =
                Trees.files(backing, folder -> mayHoldDropped(backing.relativize(folder)), MOST_KEPT).stream()
                        .filter(file -> Files.isRegularFile(file, NOFOLLOW_LINKS))
                        .map(backing::relativize)
                        .filter(name ->
                                MEANT_FOR_OUTSIDE.matcher(name.toString()).matches()
                                        && !mounts.isOccupied(path.resolve(name))
                                        && given.stream().noneMatch(path.resolve(name)::startsWith))
                        .sorted()
                        .toList();
        if (dropped.isEmpty()) {
            return;
        }
        Path kept = context.keptFiles().resolve("home-" + Disk.randomId());
        for (Path name : dropped) {
            Disk.directory(Disk.parent(kept.resolve(name)));
            Files.move(backing.resolve(name), kept.resolve(name));
        }
        dropped.stream().limit(MOST_NAMED).map(path::resolve).forEach(context::suspectWrite);
        context.warn("the sandbox has a home of its own, so these files did not reach yours, and are kept in " + kept
                + ": "
                + dropped.stream().limit(MOST_NAMED).map(name -> "~/" + name).collect(joining(", "))
                + (dropped.size() > MOST_NAMED ? " and more" : ""));
    }

    private static boolean mayHoldDropped(Path folder) {
        return folder.toString().equals(".local")
                || folder.toString().isEmpty()
                || MEANT_FOR_OUTSIDE.matcher(folder + "/").matches();
    }

    /** Links are followed, since owners often keep their settings in a repository elsewhere. */
    private void copySetting(Path from, Path to) throws IOException {
        Files.walkFileTree(from, Set.of(FileVisitOption.FOLLOW_LINKS), Integer.MAX_VALUE, new SimpleFileVisitor<>() {
            private int copied;

            @Override
            public FileVisitResult preVisitDirectory(Path directory, BasicFileAttributes attributes) {
                return directory.endsWith(".git") ? FileVisitResult.SKIP_SUBTREE : FileVisitResult.CONTINUE;
            }

            @Override
            public FileVisitResult visitFile(Path file, BasicFileAttributes attributes) throws IOException {
                if (++copied > MOST_SETTINGS_FILES) {
                    throw new BridgeException(
                            BridgeException.Code.INVALID_CONFIG,
                            from + " holds more than " + MOST_SETTINGS_FILES
                                    + " files, which is too many to copy into a sandbox; move some away");
                }
                if (attributes.isRegularFile()) {
                    Path copy = to.resolve(from.relativize(file));
                    Disk.directory(Disk.parent(copy));
                    Files.copy(file, copy, StandardCopyOption.REPLACE_EXISTING);
                    if (context.needs().withholdsKeys() && attributes.size() <= LARGEST_WITH_KEYS) {
                        removeKeys(copy);
                    }
                }
                return FileVisitResult.CONTINUE;
            }

            @Override
            public FileVisitResult visitFileFailed(Path file, IOException e) throws IOException {
                if (e instanceof FileSystemLoopException) {
                    return FileVisitResult.CONTINUE;
                }
                // A settings file that is left out could be the one with the owner's denies.
                throw e;
            }
        });
    }

    private void removeKeys(Path copy) throws IOException {
        // One character for each byte leaves the rest of any file as it is.
        String text = Files.readString(copy, ISO_8859_1);
        String rest = context.needs().withoutKeys(text);
        if (!rest.equals(text)) {
            Set<PosixFilePermission> permissions = Files.getPosixFilePermissions(copy);
            Disk.replace(copy, rest.getBytes(ISO_8859_1));
            Files.setPosixFilePermissions(copy, permissions);
        }
    }

    private Path newDirectory() throws IOException {
        return Disk.directory(context.scratch().resolve(Disk.randomId()));
    }
}
