package dev.agentbridge.isolation.worktree;

import static java.util.Objects.requireNonNullElse;

import dev.agentbridge.isolation.diff.ChangeSet;
import dev.agentbridge.isolation.diff.ConflictMarkers;
import dev.agentbridge.isolation.diff.MarkedMerge;
import dev.agentbridge.isolation.diff.PathScope;
import dev.agentbridge.isolation.git.Checkout;
import dev.agentbridge.isolation.git.Git;
import dev.agentbridge.model.BridgeException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/**
 * The work of several tasks, merged. Each task's work becomes a commit on top of what it started from, so git's own
 * history tells what two tasks have in common, and the work of a task that both came after conflicts with neither.
 */
public final class Join {
    /** One task's frozen work, and whether that is in the checkout already. */
    public record Part(WorktreeRecord stored, String frozen, boolean applied) {}

    private record Merged(String commit, ConflictMarkers markers, List<String> unmarked) {}

    private Join() {}

    /** The origin is the newest commit at which any of the tasks began, and the base includes the changes that are applied already. */
    static Lineage of(Checkout checkout, List<Part> parts, Path scratch) {
        Git git = checkout.git();
        List<String> works = new ArrayList<>();
        List<String> bases = new ArrayList<>();
        List<String> origins = new ArrayList<>(List.of("merge-base", "--independent"));
        for (Part part : parts) {
            WorktreeRecord stored = part.stored();
            String work = git.repeatableCommit(
                    git.treeOf(part.frozen()),
                    List.of(requireNonNullElse(
                            stored.lineage().inherited(), stored.lineage().base())),
                    part.frozen(),
                    "The work frozen as " + part.frozen());
            works.add(work);
            bases.add(part.applied() ? work : stored.baseOfRest());
            origins.add(stored.lineage().origin());
        }
        Merged base = merge(checkout, bases, scratch);
        if (!base.markers().paths().isEmpty() || !base.unmarked().isEmpty()) {
            throw new BridgeException(
                    BridgeException.Code.ISOLATION,
                    "the earlier tasks began on commits that conflict with each other; discard the outdated one, and run it again");
        }
        Merged start = merge(checkout, works, scratch);
        if (!start.unmarked().isEmpty()) {
            throw new BridgeException(
                    BridgeException.Code.ISOLATION,
                    "the earlier tasks conflict in " + PathScope.summarize(start.unmarked())
                            + ", where no markers can be put; have one of them come after the other");
        }
        return new Lineage(
                git.text(origins.toArray(String[]::new)).lines().findFirst().orElseThrow(),
                base.commit(),
                start.commit(),
                start.markers(),
                start.commit());
    }

    private static Merged merge(Checkout checkout, List<String> commits, Path scratch) {
        Merged merged = new Merged(commits.get(0), ConflictMarkers.NONE, List.of());
        for (String next : commits.stream().distinct().skip(1).toList()) {
            merged = add(checkout, merged, next, scratch);
        }
        return merged;
    }

    private static Merged add(Checkout checkout, Merged ours, String theirs, Path scratch) {
        Git git = checkout.git();
        List<String> common = git.query("merge-base", "--all", ours.commit(), theirs)
                .orElseThrow(
                        () -> new BridgeException(
                                BridgeException.Code.ISOLATION,
                                "the earlier tasks began on commits with no common history; discard the outdated one, and run it again"))
                .lines()
                .toList();
        if (common.contains(theirs)) {
            return ours;
        }
        if (common.contains(ours.commit())) {
            return new Merged(theirs, ours.markers(), ours.unmarked());
        }
        // As git does, several common ancestors are merged into one first.
        String ancestor = merge(checkout, common, scratch).commit();
        MarkedMerge merge = MarkedMerge.of(ChangeSet.of(checkout, ancestor, ancestor, theirs), ours.commit(), scratch);
        return new Merged(
                git.repeatableCommit(
                        git.treeOf(merge.commit()), List.of(ours.commit(), theirs), theirs, "Earlier work, merged"),
                ours.markers().plus(merge.marked()),
                Stream.concat(ours.unmarked().stream(), merge.unmarked().stream())
                        .toList());
    }
}
