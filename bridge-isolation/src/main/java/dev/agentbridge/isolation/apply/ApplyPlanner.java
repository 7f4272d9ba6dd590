package dev.agentbridge.isolation.apply;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.agentbridge.internal.os.Platform;
import dev.agentbridge.isolation.diff.ChangeSet;
import dev.agentbridge.isolation.diff.FileMerges;
import dev.agentbridge.isolation.git.Blob;
import dev.agentbridge.isolation.git.BlobContents;
import dev.agentbridge.isolation.git.Delta;
import dev.agentbridge.isolation.git.Git;
import dev.agentbridge.model.Obstacle;
import java.io.File;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Works out what an apply has to write, or why it must not. It changes nothing. */
final class ApplyPlanner {
    private static final Pattern UNSAFE_NAME = Pattern.compile(
            "(?i)(?:^|/)(?:\\.{0,2}|\\.git[. ]*|git~1|" + Pattern.quote(ApplyJournal.DRAFT) + ")(?:/|$)|\uFFFD");

    private final ChangeSet changes;
    private final Git git;
    private final Path scratch;
    private final String head;
    private final ObstacleCollector obstacles;
    private final Map<String, Blob> committed;
    private final Map<String, Blob> startedFrom;

    /**
     * The files that a follow-up task has restored to the base. They need a write only if the earlier task has been
     * applied since.
     */
    private final List<Delta> undone;

    ApplyPlanner(ChangeSet changes, String head, Path scratch, ObstacleCollector obstacles) {
        this.changes = changes;
        this.git = changes.checkout().git();
        this.scratch = scratch;
        this.head = head;
        this.obstacles = obstacles;
        this.committed = Delta.results(Delta.between(git, changes.base(), head));
        List<Delta> earlier = changes.earlier();
        Set<String> changed = Delta.results(changes.deltas()).keySet();
        this.startedFrom = Delta.results(earlier);
        this.undone = earlier.stream()
                .filter(delta -> isWritable(delta) && !changed.contains(delta.path()))
                .map(delta -> new Delta(delta.path(), delta.before(), delta.before()))
                .toList();
    }

    /** What is wrong with the changes themselves, wherever they would go. */
    static void inspect(ChangeSet changes, Ownership scope, int maxFiles, long maxBytes, ObstacleCollector obstacles) {
        if (changes.deltas().isEmpty()) {
            obstacles.addGeneral(Obstacle.Kind.NO_CHANGES, "there are no changes to apply");
        }
        if (scope.isEmpty()) {
            obstacles.addGeneral(Obstacle.Kind.NO_OWNED_PATHS, "no path is owned; name what may be changed");
        }
        if (changes.deltas().size() > maxFiles) {
            obstacles.addGeneral(
                    Obstacle.Kind.LIMIT,
                    changes.deltas().size() + " files changed, past the limit of " + maxFiles
                            + "; raise limits.apply_files");
        } else {
            Map<String, Long> sizes = BlobContents.sizes(
                    changes.checkout().git(), changes.deltas().stream().map(Delta::after));
            long bytes = changes.deltas().stream()
                    .mapToLong(delta -> sizes.getOrDefault(delta.after().id(), 0L))
                    .sum();
            if (bytes > maxBytes) {
                obstacles.addGeneral(
                        Obstacle.Kind.LIMIT,
                        bytes + " bytes would be written, past the limit of " + maxBytes
                                + "; raise limits.apply_bytes");
            }
        }
        obstacles.addAll(Obstacle.Kind.OUT_OF_SCOPE, scope.isEmpty() ? List.of() : scope.straysIn(changes));
        obstacles.addAll(
                Obstacle.Kind.SYMLINK,
                changes.paths(delta -> delta.before().isLink() || delta.after().isLink()));
        obstacles.addAll(
                Obstacle.Kind.SUBMODULE,
                changes.paths(
                        delta -> delta.before().isSubmodule() || delta.after().isSubmodule()));
        obstacles.addAll(Obstacle.Kind.UNSAFE_PATH, changes.paths(delta -> isUnsafe(delta.path())));
    }

    /** The changes merged onto HEAD. A path that has its result already is listed too. */
    List<Delta> forBranch() {
        return merged(targets(path -> true).stream()
                .map(delta -> sides(delta, atHead(delta)))
                .toList());
    }

    /** The changes merged onto the working files. A path that has its result already is listed too. */
    List<Delta> forCheckout() {
        List<Delta> targets = targets(this::isInCheckout);
        targets.forEach(delta -> Platform.requireEncodable("the path " + delta.path(), delta.path()));
        Map<String, Blob> working = WorkingFiles.read(
                changes.checkout(),
                targets,
                delta -> atHead(delta).exists() ? atHead(delta) : delta.before(),
                scratch,
                obstacles);
        Map<String, Blob> staged = Delta.results(Delta.parse(
                git.fields(UTF_8, "diff-index", "--cached", "-z", "--raw", "--no-renames", "--no-abbrev", head)));
        List<FileMerges.Sides> files = new ArrayList<>();
        for (Delta delta : targets) {
            Blob file = working.get(delta.path());
            if (file == null || (delta.before().equals(delta.after()) && !file.equals(atStart(delta)))) {
                continue;
            }
            Blob atHead = atHead(delta);
            Set<Blob> known = Set.copyOf(List.of(atHead, delta.before(), atStart(delta)));
            // If the task started from this file's uncommitted edits, it does not matter which of those edits are
            // staged.
            boolean startedFromFile = file.equals(delta.before()) && !file.equals(atHead);
            if (!known.contains(file)
                    || (!startedFromFile && !known.contains(staged.getOrDefault(delta.path(), atHead)))) {
                obstacles.add(Obstacle.Kind.UNCOMMITTED, delta.path());
            } else {
                files.add(sides(delta, file));
            }
        }
        return merged(files);
    }

    /**
     * Reports file-versus-directory clashes as conflicts, and returns the remaining changes, which are to be merged.
     */
    private List<Delta> targets(Predicate<String> present) {
        Set<String> clashes = directoryClashes(present);
        obstacles.addAll(Obstacle.Kind.CONFLICT, List.copyOf(clashes));
        return Stream.concat(changes.deltas().stream().filter(ApplyPlanner::isWritable), undone.stream())
                .filter(delta -> !clashes.contains(delta.path()))
                .toList();
    }

    private static boolean isWritable(Delta delta) {
        return Stream.of(delta.before(), delta.after()).allMatch(blob -> blob.isFile() || !blob.exists())
                && !isUnsafe(delta.path());
    }

    private static boolean isUnsafe(String path) {
        return UNSAFE_NAME.matcher(path).find() || !Platform.OS.canName(path);
    }

    /** Whether a committed path is still in the checkout; the owner may have deleted it without committing. */
    private boolean isInCheckout(String path) {
        File file = new File(changes.checkout().top().toFile(), path);
        return file.isFile() || requireNonNull(committed.get(path)).isSubmodule();
    }

    /** Content that the task started from is simply replaced. */
    private FileMerges.Sides sides(Delta delta, Blob there) {
        return new FileMerges.Sides(
                delta.path(), there.equals(atStart(delta)) ? there : delta.before(), there, delta.after());
    }

    /** A file that cannot be merged is reported and left out. */
    private List<Delta> merged(List<FileMerges.Sides> files) {
        FileMerges merges = FileMerges.of(git, files);
        List<Delta> results = new ArrayList<>();
        for (FileMerges.Sides file : files) {
            merges.resultOf(file)
                    .ifPresentOrElse(
                            blob -> results.add(new Delta(file.path(), file.ours(), blob)),
                            () -> obstacles.add(
                                    merges.isTooLarge(file) ? Obstacle.Kind.LIMIT : Obstacle.Kind.CONFLICT,
                                    file.path()));
        }
        return results;
    }

    /** The paths where the task has a file and the checkout a directory, or the other way round. */
    private Set<String> directoryClashes(Predicate<String> present) {
        Map<String, Blob> ours = Delta.results(Stream.concat(
                        changes.deltas().stream(),
                        undone.stream().filter(delta -> atHead(delta).equals(atStart(delta))))
                .toList());
        NavigableSet<String> theirs = committed.keySet().stream()
                .filter(path -> requireNonNull(committed.get(path)).exists() && !ours.containsKey(path))
                .filter(present)
                .collect(Collectors.toCollection(TreeSet::new));
        Set<String> clashes = new HashSet<>();
        for (String path : ours.keySet()) {
            boolean fileAbove = IntStream.range(0, path.length())
                    .anyMatch(i -> path.charAt(i) == '/' && theirs.contains(path.substring(0, i)));
            boolean fileBelow =
                    requireNonNullElse(theirs.ceiling(path + "/"), "").startsWith(path + "/");
            if (requireNonNull(ours.get(path)).exists() && (fileAbove || fileBelow)) {
                clashes.add(path);
            }
        }
        return clashes;
    }

    private Blob atHead(Delta delta) {
        return committed.getOrDefault(delta.path(), delta.before());
    }

    private Blob atStart(Delta delta) {
        return startedFrom.getOrDefault(delta.path(), delta.before());
    }
}
