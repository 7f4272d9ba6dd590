package dev.agentbridge.isolation.worktree;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.agentbridge.internal.os.Disk;
import dev.agentbridge.isolation.diff.FileMerges;
import dev.agentbridge.isolation.diff.PathScope;
import dev.agentbridge.isolation.git.Blob;
import dev.agentbridge.isolation.git.Delta;
import dev.agentbridge.isolation.git.Git;
import dev.agentbridge.isolation.git.TemporaryIndex;
import dev.agentbridge.model.BridgeException;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;

/**
 * What a task's worktree held when the agent started, which is how the agent's changes are told from those of the setup
 * commands. It is stored in the task's notes folder, where the agent cannot reach it: a copy of git's index, and a list of
 * the "extras", the untracked files that were there already.
 */
public final class TaskBaseline {
    private final Worktree worktree;
    private final Git git;
    private final Path notes;
    private final WorktreeFreezer freezer;

    public TaskBaseline(Worktree worktree) {
        this.worktree = worktree;
        this.git = worktree.checkout().gitForReading(worktree.root());
        this.notes = worktree.notes();
        this.freezer = new WorktreeFreezer(worktree.checkout(), worktree.root(), notes);
    }

    /**
     * Stores the worktree's state just before the agent starts, and returns a tree (or commit) of its tracked files.
     */
    String remember(String start, boolean hasExtras) {
        TemporaryIndex.copy(worktree.index(), index());
        if (!hasExtras) {
            return start;
        }
        try (TemporaryIndex index = TemporaryIndex.copyOf(git, notes, index())) {
            List<String> extras = index.git().fields(ISO_8859_1, "ls-files", "-z", "--others");
            index.addWorkTree(Set.copyOf(extras), List.of());
            String tree = index.writeTree();
            TemporaryIndex.copy(index.file(), index());
            Disk.store(extras(), String.join("\0", extras));
            return tree;
        }
    }

    /** Returns the tree that the task started from plus the agent's changes, without those of the setup commands. */
    public String freeze(WorktreeRecord stored, String prepared, Consumer<String> warnings) {
        freezer.makeReadable(git.withIndex(index()), warnings);
        warnOfEditedExtras(warnings);
        String tree = new FreezeMark(worktree, notes).around(() -> currentTree(stored, prepared, warnings));
        // The list's modification time records when the freeze happened, which editedExtras() compares against.
        extras().toFile().setLastModified(System.currentTimeMillis());
        return tree;
    }

    /** The paths that differ from a frozen commit, or that cannot be compared with it. The worktree is left as it is. */
    public List<String> editsSince(String frozen, WorktreeRecord stored, String prepared) {
        UnreadablePaths found = UnreadablePaths.findIn(worktree.root());
        if (new FreezeMark(worktree, notes).stillHolds(frozen, found)) {
            return List.of();
        }
        if (!found.specialFilesGitWouldOpen().isEmpty()) {
            return found.specialFilesGitWouldOpen();
        }
        return Stream.of(
                        Delta.between(git, frozen, currentTree(stored, prepared, warning -> {})).stream()
                                .map(Delta::path),
                        editedExtras().stream(),
                        found.skippedByGit(git.withIndex(index())).stream())
                .flatMap(paths -> paths)
                .toList();
    }

    public void warnOfEditedExtras(Consumer<String> warnings) {
        List<String> edited = editedExtras();
        if (!edited.isEmpty()) {
            warnings.accept(
                    "these files were made by setup, so the edits to them are not among the changes, and go with the worktree: "
                            + PathScope.summarize(edited));
        }
    }

    /**
     * The untracked files from setup that were edited since the last freeze, or the start. No tree holds them, so only their modification
     * times can tell.
     */
    private List<String> editedExtras() {
        Set<String> extras = readExtras();
        long frozenAt = extras().toFile().lastModified();
        return extras.isEmpty()
                ? List.of()
                : git.withIndex(index()).fields(ISO_8859_1, "ls-files", "-z", "--others", "--exclude-standard").stream()
                        .filter(extras::contains)
                        .map(path -> new String(path.getBytes(ISO_8859_1), UTF_8))
                        .filter(path -> new File(worktree.root().toFile(), path).lastModified() > frozenAt)
                        .toList();
    }

    private Set<String> readExtras() {
        return Disk.read(extras())
                .map(listed -> Set.copyOf(Arrays.asList(listed.split("\0", -1))))
                .orElse(Set.of());
    }

    private String currentTree(WorktreeRecord stored, String prepared, Consumer<String> warnings) {
        Set<String> extras = readExtras();
        if (!Files.isRegularFile(index())) {
            throw new BridgeException(
                    BridgeException.Code.DAMAGED_RECORD,
                    index() + " is missing; take the files from the worktree by hand");
        }
        try (TemporaryIndex index = TemporaryIndex.copyOf(git, notes, index())) {
            StagedEntries staged = staged(stored.lineage().start(), warnings);
            String tree =
                    freezer.freeze(index, stored.lineage().start(), staged, extras, stored.submodules(), warnings);
            List<Delta> bySetup = Delta.between(git, stored.lineage().start(), prepared);
            return bySetup.isEmpty()
                    ? tree
                    : index.put(withoutSetupEdits(bySetup, Delta.results(Delta.between(git, prepared, tree)), warnings))
                            .writeTree();
        }
    }

    private StagedEntries staged(String start, Consumer<String> warnings) {
        try {
            return StagedEntries.read(worktree.checkout(), worktree.gitDirectory(), start, notes);
        } catch (BridgeException unreadable) {
            if (unreadable.code() != BridgeException.Code.ISOLATION) {
                throw unreadable;
            }
            // An agent that wrecks its index must not keep its files from being frozen.
            warnings.accept(
                    "the worktree's own index could not be read, so ignored files that the agent added to git are left out");
            return StagedEntries.NOTHING;
        }
    }

    /** Takes the setup's edits back out of the tracked files that it touched. */
    private List<Delta> withoutSetupEdits(List<Delta> bySetup, Map<String, Blob> byAgent, Consumer<String> warnings) {
        List<FileMerges.Sides> files = bySetup.stream()
                .map(setup -> new FileMerges.Sides(
                        setup.path(), setup.after(), setup.before(), byAgent.getOrDefault(setup.path(), setup.after())))
                .toList();
        FileMerges agentsAlone = FileMerges.of(git, files);
        List<Delta> corrections = new ArrayList<>();
        for (FileMerges.Sides file : files) {
            if (agentsAlone.resultOf(file).isEmpty()) {
                warnings.accept("the edits of setup and of the agent to " + file.path()
                        + " cannot be told apart, so its diff shows both");
            }
            corrections.add(new Delta(
                    file.path(), file.theirs(), agentsAlone.resultOf(file).orElse(file.theirs())));
        }
        return corrections;
    }

    private Path index() {
        return notes.resolve("index");
    }

    private Path extras() {
        return notes.resolve("extras");
    }
}
