package dev.agentbridge.isolation.worktree;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.toSet;

import dev.agentbridge.internal.os.Disk;
import dev.agentbridge.internal.os.Trash;
import dev.agentbridge.isolation.git.Checkout;
import dev.agentbridge.isolation.git.Delta;
import dev.agentbridge.isolation.git.Git;
import dev.agentbridge.isolation.git.TemporaryIndex;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;

/**
 * What only a worktree's own index can tell, and its files cannot. An agent can write that index, so it is used only as
 * a hint of where to look, and the git configuration beside it is never read.
 *
 * @param added the paths that are tracked since the base, ignored or not, in Latin-1
 * @param skipped the paths that a sparse checkout leaves out, in Latin-1
 * @param pointers the submodule pointers that differ from the base
 */
public record StagedEntries(List<String> added, List<String> skipped, List<Delta> pointers) {
    public static final StagedEntries NOTHING = new StagedEntries(List.of(), List.of(), List.of());

    public static StagedEntries read(Checkout checkout, Path gitDirectory, String base, Path scratch) {
        if (!Files.isRegularFile(gitDirectory.resolve("index"))) {
            return NOTHING;
        }
        // The copy goes into a temporary git directory, since that is where git looks for the shared half of a split
        // index.
        Path copy = scratch.resolve("staged-" + Disk.randomId());
        try {
            Disk.names(gitDirectory).stream()
                    .filter(name -> name.equals("index") || name.startsWith("sharedindex."))
                    .filter(name -> Files.isRegularFile(gitDirectory.resolve(name)))
                    .forEach(name -> TemporaryIndex.copy(gitDirectory.resolve(name), copy.resolve(name)));
            Files.writeString(Disk.directory(copy).resolve("HEAD"), base + "\n");
            Files.writeString(copy.resolve("commondir"), checkout.commonDirectory() + "\n");
            // An empty work tree, so that no filter starts among the task's files.
            Git git = checkout.git().on(copy, copy);
            List<Delta> deltas = Delta.parse(git.fields(
                    ISO_8859_1,
                    "diff-index",
                    "--cached",
                    "-z",
                    "--raw",
                    "--no-renames",
                    "--no-abbrev",
                    "--ignore-submodules=none",
                    base));
            return new StagedEntries(
                    deltas.stream()
                            .filter(delta -> !delta.before().exists())
                            .map(Delta::path)
                            .toList(),
                    git.fields(ISO_8859_1, "ls-files", "-z", "-t").stream()
                            .filter(line -> line.startsWith("S "))
                            .map(line -> line.substring(2))
                            .toList(),
                    deltas.stream()
                            .filter(delta -> delta.after().isSubmodule())
                            .map(delta -> new Delta(
                                    new String(delta.path().getBytes(ISO_8859_1), UTF_8),
                                    delta.before(),
                                    delta.after()))
                            .toList());
        } catch (IOException e) {
            throw Disk.failure("write", copy, e);
        } finally {
            Trash.remove(copy);
        }
    }

    /** The paths that are missing from the worktree only because it is a sparse checkout, in Latin-1. */
    public Set<String> notCheckedOut(Path root) {
        return skipped.stream()
                .filter(path -> !new File(root.toFile(), new String(path.getBytes(ISO_8859_1), UTF_8)).exists())
                .collect(toSet());
    }
}
