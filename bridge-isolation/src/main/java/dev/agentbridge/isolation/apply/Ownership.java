package dev.agentbridge.isolation.apply;

import dev.agentbridge.isolation.diff.ChangeSet;
import dev.agentbridge.isolation.diff.PathScope;
import dev.agentbridge.isolation.git.Delta;
import dev.agentbridge.isolation.git.Git;
import dev.agentbridge.isolation.worktree.WorktreeRecord;
import dev.agentbridge.spi.IsolationProvider;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * Which changes a task may bring. Immutable.
 *
 * @param inherited the paths that the tasks before it changed, and that it has left as they were
 * @param touched the paths in which it differs from those tasks' work, also where it only undid that
 * @param denied the paths that a rule forbids changing
 */
public record Ownership(PathScope scope, Set<String> inherited, Set<String> touched, Predicate<String> denied) {
    public static Ownership of(PathScope scope) {
        return new Ownership(scope, Set.of(), Set.of(), path -> false);
    }

    /** A task that comes after others has to resolve their conflicts, so it owns those files too. */
    public static Ownership of(WorktreeRecord stored, String frozen, IsolationProvider.Context task) {
        PathScope scope = PathScope.owned(stored.checkout(), task.owns());
        Predicate<String> denied = path -> task.isDenied(stored.checkout().top() + "/" + path);
        String work = stored.lineage().inherited();
        if (work == null) {
            return new Ownership(scope, Set.of(), Set.of(), denied);
        }
        Git git = stored.checkout().git();
        Set<String> touched = Delta.results(Delta.between(git, work, frozen)).keySet();
        Set<String> inherited = new HashSet<>(
                Delta.results(Delta.between(git, stored.lineage().base(), work)).keySet());
        inherited.removeAll(touched);
        return new Ownership(
                scope.withFiles(Set.copyOf(stored.lineage().markers().paths())), inherited, touched, denied);
    }

    boolean isEmpty() {
        return scope.isEmpty();
    }

    boolean owns(String path) {
        return (inherited.contains(path) || scope.owns(path)) && !denied.test(path);
    }

    public List<String> straysIn(ChangeSet changes) {
        return Stream.concat(
                        changes.deltas().stream().map(Delta::path),
                        touched.stream().filter(changes.covers()).sorted())
                .distinct()
                .filter(path -> !owns(path))
                .toList();
    }
}
