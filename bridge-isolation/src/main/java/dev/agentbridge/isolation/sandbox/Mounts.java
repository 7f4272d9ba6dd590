package dev.agentbridge.isolation.sandbox;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import dev.agentbridge.internal.os.Disk;
import dev.agentbridge.internal.os.Platform;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;

/** The file system of one box, which starts empty. The deepest mount round a path decides what it is, and of two at one path the later one does. Not thread-safe. */
final class Mounts {
    private static final int MOST_LINKS = 40;

    private enum Kind {
        READ_ONLY,
        WRITABLE,
        OVERLAY,
        HIDDEN
    }

    private record Mount(Path target, Kind kind, Path source) {
        /** Whether the box sees here what the owner sees at the same path. */
        boolean mirrorsOutside() {
            return kind != Kind.HIDDEN && source.equals(target);
        }
    }

    // A path sorts before all that lie in it, which is the order in which they must be mounted.
    private final SortedMap<Path, Mount> mounts = new TreeMap<>();
    private final SortedMap<Path, Path> links = new TreeMap<>();

    /** Shows one of the owner's files or directories, if it exists, together with the links that lead to it. */
    void read(Path path) {
        share(path, Kind.READ_ONLY);
    }

    void write(Path path) {
        share(path, Kind.WRITABLE);
    }

    /** Puts a directory of the box's own at this path. */
    void replace(Path path, Path source) {
        put(path, Kind.WRITABLE, source);
    }

    void replaceReadOnly(Path path, Path source) {
        put(path, Kind.READ_ONLY, source);
    }

    /** Shows a directory under a layer that takes every write, and that ends with the box. */
    void overlay(Path path, Path source) {
        put(path, Kind.OVERLAY, source);
    }

    /** Makes a directory empty and read-only, or a file unreadable. */
    void hide(Path path) {
        Path real = Platform.real(path);
        if (Files.exists(real) && real.getParent() != null) {
            mounts.put(real, new Mount(real, Kind.HIDDEN, real));
        }
    }

    /** Where a path in one of the box's own directories is outside. */
    Optional<Path> backing(Path path) {
        Path inside = resolve(path);
        return around(inside)
                .filter(mount -> mount.kind == Kind.WRITABLE && !mount.mirrorsOutside())
                .map(mount -> mount.source.resolve(mount.target.relativize(inside)));
    }

    /** Whether the box sees the owner's file at this path, or a cache that stands for it. */
    boolean shows(Path path) {
        return around(resolve(path))
                .filter(mount -> mount.mirrorsOutside() || mount.kind == Kind.OVERLAY)
                .isPresent();
    }

    boolean isWritable(Path path) {
        return around(resolve(path))
                .filter(mount -> mount.kind == Kind.WRITABLE || mount.kind == Kind.OVERLAY)
                .isPresent();
    }

    boolean isHidden(Path path) {
        return around(Platform.real(path))
                .filter(mount -> mount.kind == Kind.HIDDEN)
                .isPresent();
    }

    /** Whether a mount or a link was put at exactly this path. */
    boolean isOccupied(Path path) {
        Path inside = resolve(path);
        return mounts.containsKey(inside) || links.containsKey(path);
    }

    /** Makes the links that lead to a path exist in the box. Returns false if one of the box's own files is in the way. */
    boolean recreateLinksTo(Path path) {
        return recreateLinksTo(path, MOST_LINKS);
    }

    List<String> arguments() {
        List<String> arguments = new ArrayList<>();
        List<String> sealing = new ArrayList<>();
        for (Mount mount : mounts.values()) {
            String source = mount.source.toString();
            String target = mount.target.toString();
            if (isNeedless(mount)) {
                continue;
            }
            arguments.addAll(
                    switch (mount.kind) {
                        case READ_ONLY -> List.of("--ro-bind", source, target);
                        case WRITABLE -> List.of("--bind", source, target);
                        case OVERLAY -> List.of("--overlay-src", source, "--tmp-overlay", target);
                        case HIDDEN ->
                            Files.isDirectory(mount.source)
                                    ? List.of("--tmpfs", target)
                                    : List.of("--ro-bind", "/dev/null", target);
                    });
            if (mount.kind == Kind.HIDDEN && Files.isDirectory(mount.source)) {
                sealing.addAll(List.of("--remount-ro", target));
            }
        }
        links.forEach((link, target) -> {
            if (!mirrors(link)) {
                arguments.addAll(List.of("--symlink", target.toString(), link.toString()));
            }
        });
        // Nothing can be mounted into a directory once it is sealed, so that comes last.
        arguments.addAll(sealing);
        arguments.addAll(List.of("--remount-ro", "/"));
        return arguments;
    }

    /** A mount that shows what is shown already would only close part of a writable directory. A file that nothing shows needs no hiding. */
    private boolean isNeedless(Mount mount) {
        boolean shown = mirrors(Disk.parent(mount.target));
        boolean inHidden = around(Disk.parent(mount.target))
                .filter(outer -> outer.kind == Kind.HIDDEN)
                .isPresent();
        return mount.kind == Kind.HIDDEN
                ? inHidden || (!shown && !Files.isDirectory(mount.source))
                : shown && mount.kind == Kind.READ_ONLY && mount.mirrorsOutside();
    }

    private void share(Path path, Kind kind) {
        Path real = Platform.real(path);
        if (Files.exists(real)) {
            put(real, kind, real);
            if (!recreateLinksTo(path)) {
                put(path.normalize(), kind, real);
            }
        }
    }

    private void put(Path path, Kind kind, Path source) {
        Path inside = resolve(path);
        mounts.put(inside, new Mount(inside, kind, source));
    }

    private boolean recreateLinksTo(Path path, int linksLeft) {
        Path reached = Path.of("/");
        for (Path name : path) {
            Path next = reached.resolve(name).normalize();
            if (Files.isSymbolicLink(next)) {
                if (linksLeft == 0 || isTaken(next)) {
                    return false;
                }
                try {
                    Path target = Files.readSymbolicLink(next);
                    links.put(next, target);
                    if (!recreateLinksTo(reached.resolve(target), linksLeft - 1)) {
                        return false;
                    }
                } catch (IOException goneMeanwhile) {
                    return false;
                }
                next = Platform.real(next);
            }
            reached = next;
        }
        return true;
    }

    private boolean isTaken(Path link) {
        return !links.containsKey(link)
                && (mounts.keySet().stream().anyMatch(target -> target.startsWith(link))
                        || backing(link)
                                .filter(own -> Files.exists(own, NOFOLLOW_LINKS))
                                .isPresent());
    }

    /** The path with those links resolved that exist in the box. */
    private Path resolve(Path path) {
        Path reached = Path.of("/");
        for (Path name : path.normalize()) {
            reached = reached.resolve(name);
            if (links.containsKey(reached) || (mirrors(reached) && Files.isSymbolicLink(reached))) {
                reached = Platform.real(reached);
            }
        }
        return reached;
    }

    private boolean mirrors(Path inside) {
        return around(inside).filter(Mount::mirrorsOutside).isPresent();
    }

    private Optional<Mount> around(Path inside) {
        for (Path path = inside; path != null; path = path.getParent()) {
            Mount mount = mounts.get(path);
            if (mount != null) {
                return Optional.of(mount);
            }
        }
        return Optional.empty();
    }
}
