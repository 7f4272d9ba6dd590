package dev.agentbridge.isolation.worktree;

import dev.agentbridge.internal.json.Json;
import dev.agentbridge.internal.os.Disk;
import dev.agentbridge.isolation.diff.ConflictMarkers;
import dev.agentbridge.isolation.git.Checkout;
import dev.agentbridge.isolation.git.Git;
import dev.agentbridge.isolation.git.TemporaryIndex;
import dev.agentbridge.model.BridgeException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.regex.Pattern;

/** Carries frozen changes between clones as one commit on top of a commit that both have. */
public final class ChangeBundles {
    private static final Pattern OBJECT_ID = Pattern.compile("[0-9a-f]{40}(?:[0-9a-f]{24})?");
    // A small bundle can describe a tree with billions of entries.
    private static final long LARGEST_TREE_LISTING = 256 << 20;

    private ChangeBundles() {}

    public static Map<String, String> write(WorktreeRecord stored, String frozen, String refs, Path file) {
        Git git = stored.checkout().git();
        String commit = git.commit(git.treeOf(frozen), stored.lineage().origin(), "A task's changes");
        String ref = refs + "export-" + Disk.randomId();
        git.text("update-ref", ref, commit);
        try {
            git.text(
                    "bundle",
                    "create",
                    "--quiet",
                    file.toString(),
                    ref,
                    "^" + stored.lineage().origin());
        } finally {
            git.text("update-ref", "-d", ref);
        }
        return Map.of(
                "base",
                stored.lineage().origin(),
                "commit",
                commit,
                "prefix",
                stored.checkout().prefix(),
                "markers",
                Json.write(stored.lineage().markers().toJson()));
    }

    /**
     * Imports a bundle. The base is a commit that the owner already has, so nothing in the bundle can stay out of the
     * diff.
     */
    public static WorktreeRecord read(Checkout clone, Path file, Map<String, String> facts, Path scratch) {
        Git git = clone.git();
        String base = facts.getOrDefault("base", "");
        String commit = facts.getOrDefault("commit", "");
        String prefix = facts.getOrDefault("prefix", "");
        if (!OBJECT_ID.matcher(base).matches()
                || !OBJECT_ID.matcher(commit).matches()
                || !prefix.matches("(?i)(?:(?!\\.\\.?/|\\.git/)[^/\\\\\\x00]+/){0,64}")
                || Checkout.leadsThroughLink(clone.top(), prefix)) {
            throw damaged("its description of the changes is not valid");
        }
        // The base must be reachable from the owner's own refs. An object that an earlier import left in the repository
        // does not count.
        boolean known = git.findCommit(base).filter(base::equals).isPresent()
                && git.text(
                                "rev-list",
                                "-1",
                                "--ignore-missing",
                                base,
                                "--not",
                                "--branches",
                                "--remotes",
                                "--tags",
                                "HEAD",
                                "FETCH_HEAD")
                        .isEmpty();
        if (!known) {
            throw new BridgeException(
                    BridgeException.Code.INVALID_IMPORT,
                    "the task's base commit is missing from " + clone.top() + "; run \"git fetch origin " + base
                            + "\" there, and import again");
        }
        String tree;
        try {
            git.text("bundle", "unbundle", file.toString());
            if (!git.printsAtMost(LARGEST_TREE_LISTING, "ls-tree", "-r", "-t", commit)) {
                throw damaged("its tree is too large");
            }
            // Reading the tree into an index refuses names such as .git, and writing it back finds missing objects.
            try (TemporaryIndex index = TemporaryIndex.ofTree(git, scratch, commit)) {
                tree = index.writeTree();
            }
        } catch (BridgeException e) {
            throw e.code() == BridgeException.Code.ISOLATION ? damaged(e.getMessage()) : e;
        }
        Checkout checkout = Files.isDirectory(clone.top().resolve(prefix))
                ? new Checkout(git, clone.top(), clone.gitDirectory(), clone.commonDirectory(), prefix)
                : clone;
        return WorktreeRecord.planned(
                        checkout,
                        new Lineage(
                                base,
                                base,
                                base,
                                ConflictMarkers.read(Json.read(facts.getOrDefault("markers", ""))),
                                null))
                .frozenAs(git.commit(tree, base, "An imported task's changes"));
    }

    private static BridgeException damaged(String reason) {
        return new BridgeException(
                BridgeException.Code.INVALID_IMPORT,
                "the export's changes are damaged (" + reason + "); download or export it again");
    }
}
