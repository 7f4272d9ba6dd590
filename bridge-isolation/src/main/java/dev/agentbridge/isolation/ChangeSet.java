package dev.agentbridge.isolation;

import dev.agentbridge.model.Change;
import java.util.List;
import java.util.function.Predicate;

/**
 * A frozen commit and what it is measured against.
 *
 * @param start the commit that the work began on, which differs from the base when it continues earlier work
 */
record ChangeSet(Checkout checkout, String base, String start, String frozen, List<Delta> deltas) {

    static ChangeSet of(Checkout checkout, String base, String start, String frozen) {
        return new ChangeSet(checkout, base, start, frozen, Delta.between(checkout.git(), base, frozen));
    }

    List<Change> changes() {
        return deltas.stream().map(Delta::change).toList();
    }

    List<String> paths(Predicate<Delta> which) {
        return deltas.stream().filter(which).map(Delta::path).toList();
    }

    /** The deltas under these patterns, or all of them when there are none. */
    List<Delta> under(List<String> patterns) {
        PathScope scope = PathScope.of(checkout, patterns);
        return deltas.stream()
                .filter(delta -> scope.isEmpty() || scope.covers(delta.path()))
                .toList();
    }
}
