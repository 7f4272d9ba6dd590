package dev.agentbridge.isolation;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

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

/** One task's worktree, from its creation to its removal. */
final class TaskWorktree implements IsolatedWorkspace {
    private record Result(String id, Path workspace, List<Change> changes, List<String> outOfScope) implements Frozen {}

    private final IsolationProvider.Context task;
    private final String refs;

    TaskWorktree(IsolationProvider.Context task) {
        this.task = task;
        this.refs = "refs/agent-bridge/" + task.taskId() + "/";
    }

    @Override
    public Path create(boolean includeUncommitted) {
        Checkout checkout = Checkout.around(task.workspace(), task.environment());
        String head = checkout.head();
        Supplier<List<String>> uncommitted = checkout.uncommittedMeanwhile();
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
                    + " path(s), which the agent does not see; --include-uncommitted brings them along");
        }
        return directory;
    }

    @Override
    public Path createFrom(IsolatedWorkspace earlier, boolean applied) {
        Notes before = ((TaskWorktree) earlier).notes();
        String start = frozenCommit(before);
        Checkout checkout = before.checkout();
        String head = checkout.head();
        Supplier<List<String>> uncommitted = checkout.uncommittedMeanwhile();
        return populate(
                Notes.planned(checkout, before.origin(), applied ? start : before.base(), start),
                () -> state(head, uncommitted.get()));
    }

    @Override
    public Optional<Frozen> freeze() {
        Notes notes = findNotes().orElse(null);
        if (notes == null || notes.prepared() == null) {
            return Optional.empty();
        }
        if (notes.frozen() == null) {
            if (!Files.isDirectory(task.root(), NOFOLLOW_LINKS)) {
                throw new BridgeException(
                        BridgeException.Code.ISOLATION, "the worktree was removed or replaced during the run");
            }
            Checkout checkout = notes.checkout();
            Supplier<List<String>> uncommitted = checkout.uncommittedMeanwhile();
            String tree = new Freezer(worktree(checkout), task.notes()).freeze(notes, notes.prepared(), task::warn);
            notes = keep(
                    notes.frozenAs(checkout.git().commit(tree, notes.base(), "The changes of task " + task.taskId())));
            if (Files.isDirectory(checkout.top())
                    && !state(checkout.git().findCommit("HEAD").orElse(""), uncommitted.get())
                            .equals(notes.checkoutState())) {
                task.warn(
                        "the main checkout changed during the run; if that was not you or another apply, look at \"git status\" there");
            }
        }
        return Optional.of(result(notes));
    }

    @Override
    public void reset() {
        release();
        Trash.remove(task.notes());
    }

    @Override
    public boolean verify(Predicate<Path> check) {
        Notes notes = notes();
        return scratchWorktree(notes.checkout()).check(frozenCommit(notes), task.notes(), task.setup(), check);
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
        Predicate<String> checkCommit = check == null
                ? null
                : commit -> scratchWorktree(notes.checkout()).check(commit, task.notes(), task.setup(), check);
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
        ApplyJournal journal = new ApplyJournal(checkout);
        if (journal.isUnfinished()) {
            journal.exclusively(() -> true);
        }
        scratchWorktree(checkout).remove();
        return Files.exists(journal.receipt(task.taskId()));
    }

    @Override
    public void release() {
        Trash.remove(task.root());
        findNotes().map(Notes::checkout).ifPresent(checkout -> {
            worktree(checkout).remove();
            scratchWorktree(checkout).remove();
            Disk.delete(new ApplyJournal(checkout).receipt(task.taskId()));
        });
        Disk.names(task.notes()).stream()
                .filter(name -> !name.endsWith(".json"))
                .forEach(name -> Trash.remove(task.notes().resolve(name)));
    }

    @Override
    public void discard() {
        release();
        findNotes()
                .map(Notes::checkout)
                .filter(checkout -> Files.isDirectory(checkout.commonDirectory()))
                .ifPresent(checkout -> {
                    checkout.git()
                            .text("for-each-ref", "--format=%(refname)", refs)
                            .lines()
                            .forEach(ref -> checkout.git().text("update-ref", "-d", ref));
                    // Git leaves the empty folder behind.
                    checkout.commonDirectory()
                            .resolve("refs/agent-bridge")
                            .toFile()
                            .delete();
                });
        Trash.remove(task.notes());
    }

    @Override
    public Map<String, String> exportChanges(Path file) {
        Notes notes = notes();
        return Bundles.write(notes, frozenCommit(notes), refs, file);
    }

    @Override
    public Frozen importChanges(Path file, Map<String, String> facts) {
        Notes notes = Bundles.read(Checkout.around(task.workspace(), task.environment()), file, facts, task.notes());
        Frozen result = result(notes);
        keep(notes);
        return result;
    }

    private Path populate(Notes notes, Supplier<String> stateOfCheckout) {
        // Written first, so that whatever follows can be found and removed after a crash.
        notes.write(task.notes());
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
        String prepared = new Freezer(worktree, task.notes()).remember(notes.start(), hasExtras);
        notes.ready(prepared, submodules, checkoutState).write(task.notes());
        return directory;
    }

    /** The ref is named after its commit, so a lock that a killed git left on one is never in the way of the next. */
    private Notes keep(Notes notes) {
        notes.checkout().git().text("update-ref", refs + frozenCommit(notes), frozenCommit(notes));
        return notes.write(task.notes());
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
        return new Worktree(checkout, task.root().resolveSibling(task.taskId() + "-verify"));
    }

    private Optional<Notes> findNotes() {
        return Notes.read(task.notes(), task.environment());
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
