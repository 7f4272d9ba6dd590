package dev.agentbridge.isolation.diff;

import dev.agentbridge.ApplyOptions;
import dev.agentbridge.isolation.git.Checkout;
import dev.agentbridge.isolation.git.Delta;
import dev.agentbridge.isolation.git.TemporaryIndex;
import dev.agentbridge.model.BridgeException;
import dev.agentbridge.model.Change;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * A frozen commit and what it is measured against.
 *
 * @param start the commit that the work began on, which differs from the base when it continues earlier work
 * @param covers the paths that these changes speak for, which are all unless they are a part, or the rest after one
 */
public record ChangeSet(
        Checkout checkout, String base, String start, String frozen, List<Delta> deltas, Predicate<String> covers) {
    public static ChangeSet of(Checkout checkout, String base, String start, String frozen) {
        return new ChangeSet(checkout, base, start, frozen, Delta.between(checkout.git(), base, frozen), path -> true);
    }

    public List<Change> changes() {
        return deltas.stream().map(Delta::change).toList();
    }

    public List<String> paths(Predicate<Delta> which) {
        return deltas.stream().filter(which).map(Delta::path).toList();
    }

    /** What the work that this continues had changed. That may have been discarded since, and is then unknown. */
    public List<Delta> earlier() {
        return start.equals(base) || checkout.git().findCommit(start).isEmpty()
                ? List.of()
                : Delta.between(checkout.git(), base, start).stream()
                        .filter(delta -> covers.test(delta.path()))
                        .toList();
    }

    /** The deltas under these patterns, or all of them when there are none. */
    List<Delta> under(List<String> patterns) {
        PathScope scope = PathScope.among(checkout, patterns, Set.copyOf(paths(any -> true)));
        return deltas.stream()
                .filter(delta -> scope.isEmpty() || scope.covers(delta.path()))
                .toList();
    }

    /** What an owner's paths and exclusions choose. A mistyped one would take the wrong part, so each has to name a change. */
    public List<Delta> select(ApplyOptions options) {
        Set<String> changed = Set.copyOf(paths(any -> true));
        List<String> unmatched = Stream.concat(
                        Stream.concat(
                                        options.paths().stream(),
                                        options.excluded().stream().filter(pattern -> !PathScope.isGlob(pattern)))
                                .filter(pattern -> under(List.of(pattern)).isEmpty()),
                        options.files().stream()
                                .filter(file -> !changed.contains(file))
                                .sorted())
                .map(pattern -> "the task has no change at " + pattern + "; name a path of its diff, relative to "
                        + checkout.workspace())
                .toList();
        if (!unmatched.isEmpty()) {
            throw new BridgeException(BridgeException.Code.INVALID_REQUEST, unmatched);
        }
        PathScope left = PathScope.among(checkout, options.excluded(), changed);
        return under(options.paths()).stream()
                .filter(delta -> options.files().isEmpty() || options.files().contains(delta.path()))
                .filter(delta -> !left.covers(delta.path()))
                .toList();
    }

    /** The changes to exactly these paths, frozen in a commit of their own. */
    public ChangeSet only(List<String> paths, Path scratch) {
        Set<String> wanted = Set.copyOf(paths);
        List<Delta> part =
                deltas.stream().filter(delta -> wanted.contains(delta.path())).toList();
        String commit = commitWith(paths, scratch);
        List<String> displaced = Delta.displaced(checkout.git(), base, commit, part);
        if (!displaced.isEmpty()) {
            throw new BridgeException(
                    BridgeException.Code.INVALID_REQUEST,
                    "this part takes the place of " + PathScope.summarize(displaced)
                            + ", which the task deleted; apply that too");
        }
        return new ChangeSet(checkout, base, start, commit, part, covers.and(wanted::contains));
    }

    /** A commit of the base with the changes to exactly these paths. */
    public String commitWith(List<String> paths, Path scratch) {
        Set<String> wanted = Set.copyOf(paths);
        List<Delta> part =
                deltas.stream().filter(delta -> wanted.contains(delta.path())).toList();
        return part.size() == deltas.size()
                ? frozen
                : TemporaryIndex.commitOnto(checkout.git(), scratch, base, part, "A part of a task's changes");
    }
}
