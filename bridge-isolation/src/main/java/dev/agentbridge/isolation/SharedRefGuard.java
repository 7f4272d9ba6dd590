package dev.agentbridge.isolation;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import dev.agentbridge.internal.os.Disk;
import dev.agentbridge.model.BridgeException;
import dev.agentbridge.model.SafeText;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Stream;

/**
 * Protects the stashes, branches and tags, which a worktree shares with the owner's checkout. Before code runs in a
 * worktree, they are listed, and one ref keeps all their commits alive. Afterwards each one that was dropped or moved
 * is saved under a ref of its own, which stays after the task is gone.
 */
final class SharedRefGuard {
    private static final String STASH = "refs/stash";
    private static final String RESCUED = TaskRefs.ROOT + "rescued/";
    private static final int MOST_WARNINGS = 20;

    /**
     * A branch, a tag or one stash entry. Its text is in Latin-1, which carries any name through unchanged.
     *
     * @param commit the commit that it leads to; empty for a broken ref, and for a tag on something else
     * @param note a stash's message, or {@code *} for the branch that the owner has checked out
     */
    private record Entry(String ref, String object, String commit, String note) {
        static Entry parse(String line) {
            String[] fields = line.split("\t", 4);
            return new Entry(fields[0], fields[1], fields[2], fields[3]);
        }

        String line() {
            return String.join("\t", ref, object, commit, note) + "\n";
        }

        boolean isStash() {
            return ref.equals(STASH);
        }

        /** Stash entries shift as others come and go, so they are known by their commits. */
        String key() {
            return isStash() ? object : ref;
        }
    }

    private final Git git;
    private final String taskId;
    private final String holdingRef;
    private final Path list;

    /** A task has one guard for each phase, {@code run} or {@code verify}. */
    SharedRefGuard(Checkout checkout, String taskId, String phase, Path notes) {
        this.git = checkout.git();
        this.taskId = taskId;
        this.holdingRef = TaskRefs.of(taskId) + phase;
        this.list = notes.resolve("shared-refs-" + phase);
    }

    /** Lists what there is now, and keeps it and the worktree's first commit from git's garbage collection. */
    void hold(String start) {
        List<Entry> entries = read();
        List<String> commits = Stream.concat(Stream.of(start), entries.stream().map(Entry::commit))
                .filter(commit -> !commit.isEmpty())
                .distinct()
                .toList();
        git.text("update-ref", holdingRef, commits.size() == 1 ? start : commitWithParents(commits));
        try {
            Disk.replace(list, entries.stream().map(Entry::line).collect(joining()));
        } catch (IOException e) {
            throw Disk.failure("write", list, e);
        }
    }

    /**
     * Saves each ref that was dropped or moved since {@link #hold}, and warns with the command that restores it. After
     * a success, further calls do nothing. A failure becomes a warning and leaves everything held, so that a later call
     * can try again.
     */
    void rescue(Consumer<String> warnings) {
        try {
            Disk.read(list).ifPresent(saved -> rescue(saved, warnings));
        } catch (BridgeException e) {
            warnings.accept("it is not known yet whether a stash, branch or tag was dropped, so " + holdingRef
                    + " holds them all: " + e.getMessage());
        }
    }

    private void rescue(String saved, Consumer<String> warnings) {
        List<Entry> before = Stream.of(saved.split("\n", -1))
                .filter(line -> !line.isEmpty())
                .map(Entry::parse)
                .toList();
        Map<String, Entry> now = new HashMap<>();
        read().forEach(entry -> now.put(entry.key(), entry));
        String folder = RESCUED + taskId + "-" + Disk.randomId().substring(0, 4) + "/";
        List<String> creations = new ArrayList<>();
        List<String> advice = new ArrayList<>();
        for (Entry old : before) {
            Entry current = now.get(old.key());
            if (current == null || (!current.object().equals(old.object()) && !isOwnersCommit(old, current))) {
                String kept = folder
                        + (old.isStash()
                                ? "stash/" + creations.size()
                                : old.ref().substring("refs/".length()));
                // The holding ref keeps an annotated tag's commit alive, but the tag object itself may have been
                // collected.
                String object = git.query("cat-file", "-e", old.object()).isPresent() ? old.object() : old.commit();
                if (!object.isEmpty()) {
                    creations.add("create " + kept + "\0" + object);
                    advice.add(recoveryAdvice(old, current != null, object, kept));
                }
            }
        }
        git.runWithInput(creations, ISO_8859_1, "update-ref", "-z", "--stdin");
        advice.stream().limit(MOST_WARNINGS).forEach(warnings);
        if (advice.size() > MOST_WARNINGS) {
            warnings.accept((advice.size() - MOST_WARNINGS)
                    + " more were dropped or moved; list them all with: git for-each-ref " + folder);
        }
        before.forEach(entry -> now.remove(entry.key()));
        if (now.values().stream().anyMatch(Entry::isStash)) {
            warnings.accept(
                    "a stash was added during the run; if that was not you, it holds work of the agent's that is not among the changes: see \"git stash list\"");
        }
        Disk.delete(list);
    }

    /**
     * Deletes the holding ref, unless the rescue is still to be done. If this fails, the ref is deleted when the task
     * is discarded.
     */
    void release() {
        if (!Files.exists(list)) {
            git.tryText("update-ref", "-d", holdingRef);
        }
    }

    /** Rescues and releases whatever is still held, also after a crash or a failed rescue. */
    void rescueAndRelease(Consumer<String> warnings) {
        if (Files.exists(list)) {
            rescue(warnings);
            release();
        }
    }

    /** No other worktree can check out the owner's current branch, so new commits on it are the owner's. */
    private boolean isOwnersCommit(Entry old, Entry current) {
        return (old.note().equals("*") || current.note().equals("*"))
                && git.tryText("merge-base", "--is-ancestor", old.object(), current.object())
                        .isPresent();
    }

    private static String recoveryAdvice(Entry old, boolean moved, String object, String kept) {
        String subject = old.isStash() ? "the stash \"" + text(old.note()) + "\"" : text(old.ref());
        String restore = old.isStash()
                ? "git stash store -m " + SafeText.wordToPaste(text(old.note())) + " " + object
                : "git update-ref " + SafeText.wordToPaste(text(old.ref())) + " " + object;
        return subject + " was " + (moved ? "moved" : "dropped") + " during the run, and is kept as " + text(kept)
                + "; if that was not you, get it back with: " + restore;
    }

    private List<Entry> read() {
        // for-each-ref fails on a broken ref if it has to read the objects, so a second command looks the commits up.
        List<String[]> refs = lines(
                        "for-each-ref",
                        "--format=%(refname)%09%(objectname)%09%(HEAD)",
                        "refs/heads",
                        "refs/tags",
                        STASH)
                .stream()
                .map(line -> line.split("\t", -1))
                .toList();
        String questions =
                refs.stream().map(fields -> fields[1] + "^{commit}\n").collect(joining());
        List<String> commits = git.text(questions.getBytes(UTF_8), "cat-file", "--batch-check=%(objectname)")
                .lines()
                .toList();
        List<Entry> entries = new ArrayList<>();
        for (int i = 0; i < refs.size(); i++) {
            String[] fields = refs.get(i);
            String commit = commits.get(i).endsWith(" missing") ? "" : commits.get(i);
            if (!fields[0].equals(STASH)) {
                entries.add(new Entry(fields[0], fields[1], commit, fields[2].strip()));
            } else if (!commit.isEmpty()) {
                lines(
                                "log",
                                "--walk-reflogs",
                                "--no-show-signature",
                                "--format=" + STASH + "%x09%H%x09%H%x09%gs",
                                STASH,
                                "--")
                        .forEach(stash -> entries.add(Entry.parse(stash)));
            }
        }
        return entries;
    }

    /**
     * Builds the commit object directly, since thousands of parents would not fit on the command line of commit-tree.
     */
    private String commitWithParents(List<String> parents) {
        String signature =
                " Agent Bridge <agent-bridge@localhost> " + Instant.now().getEpochSecond() + " +0000\n";
        String commit = "tree " + git.treeOf(parents.get(0)) + "\n"
                + parents.stream().map(parent -> "parent " + parent + "\n").collect(joining())
                + "author" + signature + "committer" + signature + "\nWhat task " + taskId + " must not lose\n";
        return git.text(commit.getBytes(UTF_8), "hash-object", "-t", "commit", "-w", "--stdin");
    }

    private List<String> lines(String... arguments) {
        return new String(git.bytes(new byte[0], arguments), ISO_8859_1).lines().toList();
    }

    private static String text(String latin1) {
        return new String(latin1.getBytes(ISO_8859_1), UTF_8);
    }
}
