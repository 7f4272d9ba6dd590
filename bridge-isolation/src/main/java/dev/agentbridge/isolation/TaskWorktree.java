package dev.agentbridge.isolation;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.util.Objects.requireNonNullElse;

import dev.agentbridge.internal.os.Disk;
import dev.agentbridge.internal.os.Trash;
import dev.agentbridge.model.ApplyResult;
import dev.agentbridge.model.BridgeException;
import dev.agentbridge.model.Change;
import dev.agentbridge.model.FileDiff;
import dev.agentbridge.spi.IsolatedWorkspace;
import dev.agentbridge.spi.IsolationProvider;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** One task's worktree, from its creation to its removal. */
final class TaskWorktree implements IsolatedWorkspace {
    private record Result(String id, Path workspace, List<Change> changes, List<String> outOfScope) implements Frozen {}

    private final IsolationProvider.Context task;

    TaskWorktree(IsolationProvider.Context task) {
        this.task = task;
    }

    @Override
    public Path create(boolean includeUncommitted) {
        Checkout checkout = currentCheckout();
        String head = checkout.head();
        return checkout.whileReadingStatus(uncommitted -> {
            String base = head;
            if (includeUncommitted && !uncommitted.get().isEmpty()) {
                try (Index index = checkout.snapshot(task.notes())) {
                    base = checkout.git().commit(index.writeTree(), head, "Uncommitted edits");
                }
            }
            Path directory = populate(Notes.planned(checkout, head, base, base), () -> state(head, uncommitted.get()));
            if (!includeUncommitted && !uncommitted.get().isEmpty()) {
                task.warn("the checkout has uncommitted changes in "
                        + uncommitted.get().size()
                        + " path(s), which the agent does not see; include the uncommitted edits to bring them along");
            }
            return directory;
        });
    }

    @Override
    public Path createFrom(IsolatedWorkspace earlier, boolean applied) {
        Notes before = ((TaskWorktree) earlier).notes();
        String start = frozenCommit(before);
        Checkout checkout = before.checkout().with(git());
        String head = checkout.head();
        return checkout.whileReadingStatus(uncommitted -> populate(
                Notes.planned(checkout, before.origin(), applied ? start : before.base(), start),
                () -> state(head, uncommitted.get())));
    }

    @Override
    public Optional<Frozen> freeze() {
        Notes notes = findNotes().orElse(null);
        if (notes == null) {
            return Optional.empty();
        }
        if (notes.frozen() != null) {
            return Optional.of(result(notes));
        }
        SharedRefs shared = sharedRefs(notes.checkout(), "run");
        shared.rescue(task::warn);
        String prepared = notes.prepared();
        Optional<Notes> frozen = prepared == null
                ? Optional.empty()
                : Optional.of(notes.checkout().whileReadingStatus(uncommitted -> freeze(notes, prepared, uncommitted)));
        shared.release();
        return frozen.map(this::result);
    }

    @Override
    public List<String> laterEdits() {
        if (!Files.isDirectory(task.root(), NOFOLLOW_LINKS)) {
            return List.of();
        }
        Notes notes = notes();
        return baseline(notes)
                .editsSince(frozenCommit(notes), notes, requireNonNullElse(notes.prepared(), notes.start()));
    }

    @Override
    public Optional<Path> followMove(Path directory) {
        Notes notes = findNotes().orElse(null);
        Checkout moved = notes == null
                ? null
                : Moves.follow(notes.checkout(), task, directory).orElse(null);
        if (notes != null && moved != null) {
            worktree(moved).relink();
            notes = notes.movedTo(moved).write(task.notes());
        }
        // The notes may have followed before, in a process that did not get to record it.
        return Optional.ofNullable(notes)
                .map(known -> known.checkout().workspace())
                .filter(workspace -> !workspace.equals(task.workspace()));
    }

    @Override
    public void reset() {
        release();
        Trash.remove(task.notes());
    }

    @Override
    public boolean verify(Predicate<Path> check) {
        Notes notes = notes();
        return check(notes.checkout(), frozenCommit(notes), check);
    }

    @Override
    public List<FileDiff> diff(List<String> paths) {
        return Diffs.of(changes(notes()), paths);
    }

    @Override
    public void writePatch(List<String> paths, OutputStream out) {
        Diffs.writePatch(changes(notes()), paths, out);
    }

    @Override
    public ApplyResult apply(ApplyRequest request) {
        Notes notes = notes();
        Predicate<Path> check = request.check().orElse(null);
        Predicate<String> checkCommit = check == null ? null : commit -> check(notes.checkout(), commit, check);
        return new Applier(
                        task.taskId(),
                        changes(notes),
                        Scope.of(notes.checkout(), task.owns()),
                        task.maxFiles(),
                        task.maxBytes(),
                        task.notes(),
                        checkCommit,
                        true)
                .apply(request.branch().orElse(null), request.title(), request.isDryRun());
    }

    @Override
    public boolean recoverApply() {
        Checkout checkout = notes().checkout();
        if (!Files.isDirectory(checkout.commonDirectory())) {
            throw new BridgeException(
                    BridgeException.Code.ISOLATION,
                    "an apply of task " + task.taskId() + " was cut short, and its repository is not at "
                            + checkout.top() + "; bring it back, work from its new place, or discard the task");
        }
        ApplyJournal journal = new ApplyJournal(checkout);
        if (journal.isUnfinished()) {
            journal.exclusively(() -> true);
        }
        sharedRefs(checkout, "verify").settle(task::warn);
        scratchWorktree(checkout).remove();
        return Files.exists(journal.receipt(task.taskId()));
    }

    @Override
    public void forgetApply() {
        findCheckout().ifPresent(checkout -> Disk.delete(new ApplyJournal(checkout).receipt(task.taskId())));
    }

    @Override
    public void release() {
        Trash.remove(task.root());
        Trash.remove(scratchRoot());
        findCheckout().ifPresent(checkout -> {
            Stream.of("run", "verify")
                    .forEach(phase -> sharedRefs(checkout, phase).settle(task::warn));
            worktree(checkout).remove();
            scratchWorktree(checkout).remove();
        });
        forgetApply();
        Disk.names(task.notes()).stream()
                .filter(name -> !name.endsWith(".json"))
                .forEach(name -> Trash.remove(task.notes().resolve(name)));
    }

    @Override
    public void discard() {
        release();
        Optional<Checkout> checkout = findCheckout();
        if (checkout.isPresent()) {
            new TaskRefs(checkout.get(), task.taskId()).dropAll();
        } else if (!Disk.names(task.notes()).isEmpty()) {
            task.warn("the repository is no longer at " + task.workspace()
                    + "; if it has moved, run \"git worktree prune\" there and delete the refs under "
                    + TaskRefs.of(task.taskId()));
        }
        Trash.remove(task.notes());
    }

    @Override
    public Map<String, String> exportChanges(Path file) {
        Notes notes = notes();
        return Bundles.write(notes, frozenCommit(notes), TaskRefs.of(task.taskId()), file);
    }

    @Override
    public Frozen importChanges(Path file, Map<String, String> facts) {
        Notes notes = Bundles.read(currentCheckout(), file, facts, task.notes());
        Frozen result = result(notes);
        keep(notes);
        return result;
    }

    private Path populate(Notes notes, Supplier<String> stateOfCheckout) {
        // Written first, so that whatever follows can be found and removed after a crash.
        notes.write(task.notes());
        sharedRefs(notes.checkout(), "run").hold(notes.start());
        Worktree worktree = worktree(notes.checkout());
        List<Submodules.Filled> submodules = worktree.create(notes.start(), task.notes(), task::warn);
        String checkoutState = stateOfCheckout.get();
        Path directory = worktree.directory();
        Optional<Consumer<Path>> setup = task.setup();
        setup.ifPresent(commands -> commands.accept(directory));
        if (setup.isPresent()) {
            Submodules.remember(notes.checkout(), task.root(), submodules);
        }
        boolean hasExtras = setup.isPresent() || IncludedFiles.areListed(notes.checkout());
        String prepared = baseline(notes).remember(notes.start(), hasExtras);
        Git git = notes.checkout().git();
        // Every later comparison needs these, and the frozen commit does not lead to them.
        if (!Delta.between(git, notes.start(), prepared).isEmpty()) {
            new TaskRefs(notes.checkout(), task.taskId())
                    .keep(git.commit(prepared, notes.start(), "What setup changed"));
        } else if (!notes.start().equals(notes.base())) {
            new TaskRefs(notes.checkout(), task.taskId()).keep(notes.start());
        }
        notes.ready(prepared, submodules, checkoutState).write(task.notes());
        return directory;
    }

    private Notes freeze(Notes notes, String prepared, Supplier<List<String>> uncommitted) {
        if (!Files.isDirectory(task.root(), NOFOLLOW_LINKS)) {
            throw new BridgeException(BridgeException.Code.ISOLATION, "the worktree was removed or replaced");
        }
        Checkout checkout = notes.checkout();
        String tree = baseline(notes).freeze(notes, prepared, task::warn);
        Notes frozen =
                keep(notes.frozenAs(checkout.git().commit(tree, notes.base(), "The changes of task " + task.taskId())));
        try {
            if (Files.isDirectory(checkout.top())
                    && !state(checkout.git().findCommit("HEAD").orElse(""), uncommitted.get())
                            .equals(notes.checkoutState())) {
                task.warn(
                        "the main checkout changed during the run; if that was not you or another apply, look at \"git status\" there");
            }
        } catch (BridgeException e) {
            task.warn("it is not known whether the main checkout changed during the run: " + e.getMessage());
        }
        return frozen;
    }

    /** A check runs the agent's code in a worktree too, so it gets the same guard as the run. */
    private boolean check(Checkout checkout, String commit, Predicate<Path> check) {
        SharedRefs shared = sharedRefs(checkout, "verify");
        shared.settle(task::warn);
        shared.hold(commit);
        try {
            return scratchWorktree(checkout).check(commit, task.notes(), task.setup(), check);
        } finally {
            shared.settle(task::warn);
        }
    }

    private Notes keep(Notes notes) {
        new TaskRefs(notes.checkout(), task.taskId()).keep(frozenCommit(notes));
        return notes.write(task.notes());
    }

    private TaskBaseline baseline(Notes notes) {
        return new TaskBaseline(worktree(notes.checkout()), task.notes());
    }

    private SharedRefs sharedRefs(Checkout checkout, String phase) {
        return new SharedRefs(checkout, task.taskId(), phase, task.notes());
    }

    private Checkout currentCheckout() {
        return Checkout.around(task.workspace(), task.environment(), task.supervision());
    }

    /** Where to clean up, even if the notes are damaged. Empty when the repository is gone. */
    private Optional<Checkout> findCheckout() {
        try {
            return findNotes().map(Notes::checkout).filter(checkout -> Files.isDirectory(checkout.commonDirectory()));
        } catch (BridgeException e) {
            if (e.code() != BridgeException.Code.DAMAGED_RECORD) {
                throw e;
            }
            return Checkout.findAround(task.workspace(), task.environment(), task.supervision());
        }
    }

    private Frozen result(Notes notes) {
        ChangeSet changes = changes(notes);
        Scope scope = Scope.of(notes.checkout(), task.owns());
        return new Result(
                changes.frozen(),
                notes.checkout().workspace(),
                changes.changes(),
                changes.paths(delta -> !scope.owns(delta.path())));
    }

    private Worktree worktree(Checkout checkout) {
        return new Worktree(checkout, task.root());
    }

    private Worktree scratchWorktree(Checkout checkout) {
        return new Worktree(checkout, scratchRoot());
    }

    private Path scratchRoot() {
        return task.root().resolveSibling(task.taskId() + "-verify");
    }

    private Optional<Notes> findNotes() {
        return Notes.read(task.notes(), git());
    }

    private Git git() {
        return Git.in(task.workspace(), task.environment(), task.supervision());
    }

    private Notes notes() {
        return findNotes().orElseThrow(this::noChanges);
    }

    private ChangeSet changes(Notes notes) {
        return ChangeSet.of(notes.checkout(), notes.base(), notes.start(), frozenCommit(notes));
    }

    private String frozenCommit(Notes notes) {
        return Optional.ofNullable(notes.frozen()).orElseThrow(this::noChanges);
    }

    private BridgeException noChanges() {
        return new BridgeException(
                BridgeException.Code.ISOLATION,
                "the frozen changes are gone from " + task.notes() + "; delegate the task again");
    }

    private static String state(String head, List<String> uncommitted) {
        return head + " " + uncommitted.hashCode();
    }
}
