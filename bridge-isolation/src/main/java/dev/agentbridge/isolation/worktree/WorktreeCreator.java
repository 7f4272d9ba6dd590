package dev.agentbridge.isolation.worktree;

import dev.agentbridge.isolation.diff.ChangeSet;
import dev.agentbridge.isolation.diff.ConflictMarkers;
import dev.agentbridge.isolation.diff.MarkedMerge;
import dev.agentbridge.isolation.diff.PathScope;
import dev.agentbridge.isolation.git.Checkout;
import dev.agentbridge.isolation.git.Delta;
import dev.agentbridge.isolation.git.Git;
import dev.agentbridge.isolation.git.TaskRefs;
import dev.agentbridge.isolation.git.TemporaryIndex;
import dev.agentbridge.model.Remedy;
import dev.agentbridge.spi.IsolatedWorkspace;
import dev.agentbridge.spi.IsolationProvider;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** Makes a task's worktree, from the checkout or from earlier work, and prepares it for the agent. Each method returns the agent's directory. */
public final class WorktreeCreator {
    private final IsolationProvider.Context task;
    private final Checkout checkout;
    private final String head;
    private final TaskRefs refs;

    public WorktreeCreator(IsolationProvider.Context task, Checkout checkout) {
        this.task = task;
        this.checkout = checkout;
        this.head = checkout.head();
        this.refs = new TaskRefs(checkout, task.taskId());
    }

    public Path fromCheckout(boolean includeUncommitted) {
        return checkout.whileReadingStatus(uncommitted -> {
            String base = head;
            if (includeUncommitted && !uncommitted.get().isEmpty()) {
                try (TemporaryIndex index = checkout.snapshot(task.notes())) {
                    base = checkout.git().repeatableCommit(index.writeTree(), List.of(head), head, "Uncommitted edits");
                }
            }
            Path directory = populate(Lineage.fresh(head, base), uncommitted);
            if (!includeUncommitted && !uncommitted.get().isEmpty()) {
                task.suggest(Remedy.INCLUDE_UNCOMMITTED);
                warnOfUnseen(uncommitted.get(), "include the uncommitted edits to bring them along");
            }
            return directory;
        });
    }

    /** If the earlier changes are applied already, they do not count as this task's. */
    public Path from(WorktreeRecord earlier, String frozen, boolean applied) {
        Lineage before = earlier.lineage();
        Lineage planned = applied
                ? Lineage.fresh(before.origin(), frozen)
                : new Lineage(before.origin(), earlier.baseOfRest(), frozen, before.markers(), before.inherited());
        Path directory = checkout.whileReadingStatus(uncommitted -> populate(planned, uncommitted));
        if (!applied && earlier.appliedPart() != null) {
            refs.keep(planned.base());
        }
        return directory;
    }

    public IsolatedWorkspace.Start after(List<Join.Part> parts) {
        Lineage join = Join.of(checkout, parts, task.notes());
        Path directory = checkout.whileReadingStatus(uncommitted -> populate(join, uncommitted));
        refs.keep(join.base());
        return new IsolatedWorkspace.Start(directory, join.markers().paths());
    }

    public IsolatedWorkspace.Start onto(Lineage before, ChangeSet earlier, String commit) {
        ConflictMarkers markers = before.markers();
        MarkedMerge merge = MarkedMerge.of(earlier, commit, task.notes());
        if (!merge.unmarked().isEmpty()) {
            task.warn(
                    "these conflicts are not in lines of text and cannot be marked, so the earlier task's side stands; check them: "
                            + PathScope.summarize(merge.unmarked()));
        }
        Lineage planned = new Lineage(
                commit,
                commit,
                merge.commit(),
                markers.plus(merge.marked()),
                Optional.ofNullable(before.inherited())
                        .map(work -> MarkedMerge.of(
                                        ChangeSet.of(checkout, earlier.base(), earlier.base(), work),
                                        commit,
                                        task.notes())
                                .commit())
                        .orElse(null));
        List<String> conflicts = Stream.concat(
                        merge.conflicts().stream(), markers.leftIn(checkout.git(), earlier.deltas()).stream())
                .distinct()
                .toList();
        return checkout.whileReadingStatus(uncommitted -> {
            Path directory = populate(planned, uncommitted);
            warnOfUnseen(uncommitted.get(), "commit them first if they belong in the merge");
            return new IsolatedWorkspace.Start(directory, conflicts);
        });
    }

    private void warnOfUnseen(List<String> uncommitted, String advice) {
        if (!uncommitted.isEmpty()) {
            task.warn("the checkout has uncommitted changes in " + uncommitted.size()
                    + " path(s), which the agent does not see; " + advice);
        }
    }

    private Path populate(Lineage lineage, Supplier<List<String>> uncommitted) {
        // Written first, so that whatever follows can be found and removed after a crash.
        WorktreeRecord stored = WorktreeRecord.planned(checkout, lineage).write(task.notes());
        refs.holdDuringRun(lineage.start());
        Worktree worktree = new Worktree(checkout, task.root(), task.notes());
        Optional<Consumer<Path>> setup = task.setup();
        List<Submodules.Copy> submodules = worktree.create(lineage.start(), setup);
        Submodules.empty(task.root(), submodules)
                .forEach(
                        path -> task.warn(
                                "the submodule " + path
                                        + " is empty in the worktree, since the checkout has no copy of it; run \"git submodule update --init\""));
        if (setup.isPresent()) {
            Submodules.remember(checkout, task.root(), submodules);
        }
        String checkoutState = Checkout.fingerprint(head, uncommitted.get());
        boolean hasExtras = setup.isPresent() || IncludedFiles.areListed(checkout);
        String prepared = new TaskBaseline(worktree).remember(lineage.start(), hasExtras);
        Git git = checkout.git();
        // Later comparisons need these commits. They are not ancestors of the frozen commit, so they need refs of their
        // own.
        if (!Delta.between(git, lineage.start(), prepared).isEmpty()) {
            refs.keep(git.commit(prepared, lineage.start(), "What setup changed"));
        } else if (!lineage.start().equals(lineage.base())) {
            refs.keep(lineage.start());
        }
        Optional.ofNullable(lineage.inherited()).ifPresent(refs::keep);
        stored.ready(prepared, submodules, checkoutState).write(task.notes());
        return worktree.directory();
    }
}
