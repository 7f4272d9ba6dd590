package dev.agentbridge.isolation.apply;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.util.stream.Collectors.toSet;

import dev.agentbridge.internal.os.Disk;
import dev.agentbridge.internal.os.Links;
import dev.agentbridge.internal.os.Platform;
import dev.agentbridge.isolation.git.Blob;
import dev.agentbridge.isolation.git.CaseChanges;
import dev.agentbridge.isolation.git.Checkout;
import dev.agentbridge.isolation.git.Delta;
import dev.agentbridge.isolation.git.TemporaryIndex;
import dev.agentbridge.model.Obstacle;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * Reads the owner's files at the paths that an apply would write. It reads the disk, since the checkout's index may be
 * out of date.
 */
final class WorkingFiles {
    private static final int PATHS_PER_COMMAND = 100;

    private WorkingFiles() {}

    /**
     * Each target's content as git would store it. A target that cannot be written is left out and reported.
     *
     * @param expected what is committed at each path, which decides how line endings and modes are read
     */
    static Map<String, Blob> read(
            Checkout checkout,
            List<Delta> targets,
            Function<Delta, Blob> expected,
            Path scratch,
            ObstacleCollector obstacles) {
        Set<String> deleted = targets.stream()
                .filter(delta -> !delta.after().exists())
                .map(Delta::path)
                .collect(toSet());
        CaseChanges caseChanges = CaseChanges.among(targets);
        Map<String, Blob> working = new HashMap<>();
        List<Delta> files = new ArrayList<>();
        List<Delta> missing = new ArrayList<>();
        for (Delta target : targets) {
            Path file = checkout.top().resolve(target.path());
            if (Checkout.leadsThroughLink(checkout.top(), target.path())) {
                obstacles.add(Obstacle.Kind.UNSAFE_PATH, target.path());
            } else if (caseChanges.isOnlyAnAlias(checkout.top(), target.path())) {
                working.put(target.path(), Blob.ABSENT);
            } else if (Files.isRegularFile(file, NOFOLLOW_LINKS)) {
                files.add(new Delta(target.path(), Blob.ABSENT, expected.apply(target)));
            } else {
                List<String> inTheWay = target.after().exists()
                        ? inTheWay(checkout.top(), target.path()).stream()
                                .filter(path -> !deleted.contains(path))
                                .toList()
                        : List.of();
                obstacles.addAll(Obstacle.Kind.UNCOMMITTED, inTheWay);
                working.put(target.path(), Blob.ABSENT);
                if (expected.apply(target).exists()) {
                    missing.add(target);
                }
            }
        }
        working.putAll(hash(checkout, files, scratch));
        // A file outside a sparse checkout is not there, and is not deleted either.
        Set<String> skipped = skipped(checkout, missing);
        for (Delta target : missing) {
            if (skipped.contains(target.path())) {
                working.put(target.path(), expected.apply(target));
                if (!target.after().exists()) {
                    // Only the index could record this deletion, and it is never touched.
                    obstacles.add(Obstacle.Kind.UNSAFE_PATH, target.path());
                }
            }
        }
        return working;
    }

    private static Map<String, Blob> hash(Checkout checkout, List<Delta> files, Path scratch) {
        Map<String, Blob> hashed = new HashMap<>();
        if (files.isEmpty()) {
            return hashed;
        }
        try (TemporaryIndex index = TemporaryIndex.empty(checkout.git(), scratch)) {
            index.put(files.stream().filter(file -> file.after().isFile()).toList());
            index.git()
                    .runWithInput(
                            files.stream().map(Delta::path).toList(),
                            UTF_8,
                            "update-index",
                            "--add",
                            "--info-only",
                            "-z",
                            "--stdin");
            for (String line : index.git().fields(UTF_8, "ls-files", "-z", "--stage")) {
                String[] words = line.split(" ", 3);
                hashed.put(line.substring(line.indexOf('\t') + 1), Blob.of(words[0], words[1]));
            }
        }
        return hashed;
    }

    private static Set<String> skipped(Checkout checkout, List<Delta> missing) {
        Set<String> skipped = new HashSet<>();
        for (int from = 0; from < missing.size(); from += PATHS_PER_COMMAND) {
            String[] command = Stream.concat(
                            Stream.of("ls-files", "-z", "-t", "--"),
                            missing.stream().skip(from).limit(PATHS_PER_COMMAND).map(Delta::path))
                    .toArray(String[]::new);
            checkout.git().fields(UTF_8, command).stream()
                    .filter(line -> line.startsWith("S "))
                    .forEach(line -> skipped.add(line.substring(2)));
        }
        return skipped;
    }

    /** The files that occupy a path's place: one where a directory has to be, or those in a directory where the file has to be. */
    private static List<String> inTheWay(Path top, String path) {
        for (int slash = path.indexOf('/'); slash >= 0; slash = path.indexOf('/', slash + 1)) {
            Path folder = top.resolve(path.substring(0, slash));
            if (Files.exists(folder, NOFOLLOW_LINKS) && !Files.isDirectory(folder, NOFOLLOW_LINKS)) {
                return List.of(path.substring(0, slash));
            }
        }
        if (!Files.exists(top.resolve(path), NOFOLLOW_LINKS)) {
            return List.of();
        }
        try (Stream<Path> below = Files.walk(top.resolve(path))) {
            return below.filter(file -> !Links.isPlainDirectory(file))
                    .map(file -> Platform.relative(top, file))
                    .toList();
        } catch (IOException e) {
            throw Disk.failure("read", top.resolve(path), e);
        }
    }
}
