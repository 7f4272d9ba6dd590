package dev.agentbridge.isolation.git;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.agentbridge.internal.os.Disk;
import dev.agentbridge.internal.os.Trash;
import dev.agentbridge.model.BridgeException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Set;

/** A throwaway index, in which trees are built without touching the owner's or the agent's. */
public final class TemporaryIndex implements AutoCloseable {
    private final Path directory;
    private final Git git;

    private TemporaryIndex(Path directory, Git git) {
        this.directory = directory;
        this.git = git.withIndex(directory.resolve("index"));
    }

    public static TemporaryIndex empty(Git git, Path scratch) {
        Path directory = scratch.resolve("index-" + Disk.randomId());
        try {
            return new TemporaryIndex(Disk.directory(directory), git);
        } catch (IOException e) {
            throw Disk.failure("write", directory, e);
        }
    }

    public static TemporaryIndex ofTree(Git git, Path scratch, String tree) {
        TemporaryIndex index = empty(git, scratch);
        try {
            index.git.text("read-tree", tree);
            return index;
        } catch (BridgeException e) {
            index.close();
            throw e;
        }
    }

    /** The tree of a commit with these results put into it. */
    public static String treeWith(Git git, Path scratch, String commit, List<Delta> deltas) {
        try (TemporaryIndex index = ofTree(git, scratch, commit)) {
            return index.put(deltas).writeTree();
        }
    }

    /** Like {@link #treeWith}, as a child of that commit. */
    public static String commitOnto(Git git, Path scratch, String parent, List<Delta> deltas, String message) {
        return git.commit(treeWith(git, scratch, parent, deltas), parent, message);
    }

    /**
     * Copies an index with its modification time. Git compares that time with its entries' to decide which files it
     * must read again.
     */
    public static TemporaryIndex copyOf(Git git, Path scratch, Path original) {
        TemporaryIndex index = empty(git, scratch);
        if (Files.exists(original)) {
            copy(original, index.file());
        }
        return index;
    }

    public static void copy(Path from, Path to) {
        try {
            Disk.directory(Disk.parent(to));
            Files.copy(from, to, StandardCopyOption.COPY_ATTRIBUTES, StandardCopyOption.REPLACE_EXISTING);
        } catch (IOException e) {
            throw Disk.failure("write", to, e);
        }
    }

    public Git git() {
        return git;
    }

    public Path file() {
        return directory.resolve("index");
    }

    /** Sets each path to its delta's result. */
    public TemporaryIndex put(List<Delta> deltas) {
        put(git, deltas);
        return this;
    }

    /** The same in any index, such as the owner's. */
    public static void put(Git git, List<Delta> deltas) {
        git.runWithInput(
                deltas.stream()
                        .filter(delta -> !delta.after().exists())
                        .map(Delta::path)
                        .toList(),
                UTF_8,
                "update-index",
                "--force-remove",
                "-z",
                "--stdin");
        git.runWithInput(
                deltas.stream()
                        .filter(delta -> delta.after().exists())
                        .map(delta -> delta.after().mode() + " " + delta.after().id() + "\t" + delta.path())
                        .toList(),
                UTF_8,
                "update-index",
                "-z",
                "--index-info");
    }

    /**
     * Adds the work tree's edits and new files to this index, except nested repositories, whose paths it returns.
     * Unlike {@code git add}, this never runs git inside a nested repository, where an agent could have configured a
     * program to run.
     *
     * @param excluded paths to leave as they are, in Latin-1
     * @param ignoredButWanted paths to take although they are ignored, in Latin-1
     */
    public List<String> addWorkTree(Set<String> excluded, Collection<String> ignoredButWanted) {
        CaseChanges.record(git);
        List<String> changed = git.fields(
                ISO_8859_1, "diff-files", "-z", "--name-status", "--no-renames", "--ignore-submodules=dirty");
        List<String> removed = new ArrayList<>();
        List<String> present = new ArrayList<>();
        for (int i = 0; i + 1 < changed.size(); i += 2) {
            (changed.get(i).equals("D") ? removed : present).add(changed.get(i + 1));
        }
        removed.removeIf(excluded::contains);
        git.runWithInput(removed, ISO_8859_1, "update-index", "--force-remove", "-z", "--stdin");

        present.addAll(git.fields(ISO_8859_1, "ls-files", "-z", "--others", "--exclude-standard"));
        if (!ignoredButWanted.isEmpty()) {
            git.fields(ISO_8859_1, "ls-files", "-z", "--others").stream()
                    .filter(Set.copyOf(ignoredButWanted)::contains)
                    .forEach(present::add);
        }
        present.removeIf(excluded::contains);
        git.runWithInput(
                present.stream().filter(path -> !path.endsWith("/")).distinct().toList(),
                ISO_8859_1,
                "update-index",
                "--add",
                "--remove",
                "--replace",
                "-z",
                "--stdin");
        return present.stream()
                .filter(path -> path.endsWith("/"))
                .map(path -> new String(path.substring(0, path.length() - 1).getBytes(ISO_8859_1), UTF_8))
                .toList();
    }

    /** Records these paths as submodule pointers, so that what is in them is refused and not silently left behind. */
    public TemporaryIndex putSubmodulePointers(Collection<String> paths, String anyCommit) {
        return put(paths.stream()
                .map(path -> new Delta(path, Blob.ABSENT, new Blob(Blob.SUBMODULE, anyCommit)))
                .toList());
    }

    /**
     * The id of the index's tree, for comparisons. It works even if git's garbage collection has removed some of the
     * files' objects.
     */
    public String fingerprint() {
        return git.text("write-tree", "--missing-ok");
    }

    public String writeTree() {
        return git.text("write-tree");
    }

    @Override
    public void close() {
        Trash.remove(directory);
    }
}
