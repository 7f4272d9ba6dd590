package dev.agentbridge.isolation;

import static java.util.Objects.requireNonNull;

import dev.agentbridge.ApplyOptions;
import dev.agentbridge.internal.os.Disk;
import dev.agentbridge.internal.os.Platform;
import dev.agentbridge.internal.os.Trash;
import dev.agentbridge.internal.process.StandaloneSupervision;
import dev.agentbridge.isolation.apply.ApplyJournal;
import dev.agentbridge.isolation.apply.ApplyOperation;
import dev.agentbridge.isolation.apply.CommitHooks;
import dev.agentbridge.isolation.apply.Destination;
import dev.agentbridge.isolation.apply.DirectCommands;
import dev.agentbridge.isolation.apply.Ownership;
import dev.agentbridge.isolation.diff.ChangeSet;
import dev.agentbridge.isolation.diff.ConflictMarkers;
import dev.agentbridge.isolation.diff.DiffRenderer;
import dev.agentbridge.isolation.diff.PathScope;
import dev.agentbridge.isolation.git.Checkout;
import dev.agentbridge.isolation.git.Delta;
import dev.agentbridge.isolation.git.Git;
import dev.agentbridge.isolation.git.TemporaryIndex;
import dev.agentbridge.isolation.worktree.StagedEntries;
import dev.agentbridge.isolation.worktree.Worktree;
import dev.agentbridge.isolation.worktree.WorktreeFreezer;
import dev.agentbridge.model.ApplyResult;
import dev.agentbridge.model.BridgeException;
import dev.agentbridge.model.FileDiff;
import dev.agentbridge.model.Obstacle;
import dev.agentbridge.model.TaskRequest;
import dev.agentbridge.spi.IsolatedWorkspace;
import dev.agentbridge.spi.IsolationProvider;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Takes any worktree's changes into a checkout: whole, checked, or not at all. It needs no agent and no bridge, and
 * the bridge applies its own tasks through it.
 *
 * <pre>{@code
 * ApplyResult result = WorktreeApplier.builder(checkout, worktree, "main").owns(List.of("src")).freeze().apply();
 * }</pre>
 *
 * <p>An applier is immutable, and holds the changes as they were when it was frozen. It may be used from any thread, and
 * applies to one checkout take turns, also between processes. It never changes the worktree. Its methods throw {@link
 * BridgeException} when git or the disk fails, after rolling back. If the process is killed midway, the next apply or
 * check on that checkout rolls back. An interrupt ends any wait for git or for another apply within a few seconds, and no
 * write begins after it. Each git command may take 30 minutes.
 */
public final class WorktreeApplier {
    private final ChangeSet changes;
    private final Ownership scope;
    private final ConflictMarkers markers;
    private final int maxFiles;
    private final long maxBytes;
    private final Map<String, String> environment;
    private final Optional<Predicate<Path>> verify;
    private final Optional<IsolationProvider.Context> task;

    private WorktreeApplier(ChangeSet changes, Builder settings) {
        this.changes = changes;
        this.scope = Ownership.of(PathScope.owned(changes.checkout(), settings.owns));
        this.markers = ConflictMarkers.NONE;
        this.maxFiles = settings.maxFiles;
        this.maxBytes = settings.maxBytes;
        this.environment = settings.environment;
        this.verify = Optional.ofNullable(settings.verify);
        this.task = Optional.empty();
    }

    /** The bridge's own applier, for changes that have passed their check by themselves, whole or as the part that is asked for. */
    WorktreeApplier(ChangeSet changes, Ownership scope, ConflictMarkers markers, IsolationProvider.Context task) {
        this.changes = changes;
        this.scope = scope;
        this.markers = markers;
        this.maxFiles = task.maxFiles();
        this.maxBytes = task.maxBytes();
        this.environment = task.environment();
        this.verify = Optional.empty();
        this.task = Optional.of(task);
    }

    /**
     * Starts an applier.
     *
     * @param checkout where the changes go; owned paths are relative to it, and it may be a subdirectory
     * @param worktree the root of the worktree that has them
     * @param base the commit that they are counted from, as the checkout names it
     */
    public static Builder builder(Path checkout, Path worktree, String base) {
        return new Builder(checkout, worktree, base);
    }

    /** Everything that differs from the base, committed or not. Its text is not masked. */
    public List<FileDiff> diff() {
        return DiffRenderer.of(changes, List.of());
    }

    /** Writes the changes as a byte-exact patch that {@code git apply} accepts. */
    public void writePatch(OutputStream out) {
        DiffRenderer.writePatch(changes, List.of(), out);
    }

    /** Says what {@link #apply(ApplyOptions)} would do, and applies nothing. */
    public ApplyResult check(ApplyOptions options) {
        return run(options, true);
    }

    /** Leaves the changes uncommitted in the checkout, merged with what has been committed since the base. */
    public ApplyResult apply() {
        return apply(ApplyOptions.toCheckout());
    }

    /** Applies all of the changes or a part, with or without a commit. There is no sandbox here, so hooks and a verify command run directly. */
    public ApplyResult apply(ApplyOptions options) {
        return run(options, false);
    }

    /**
     * Every apply goes through here, the bridge's too.
     *
     * @param id names the receipt that proves that the apply finished
     * @param scratch the place of the throwaway worktree for a check or a hook
     */
    ApplyResult apply(IsolatedWorkspace.ApplyRequest request, String id, Worktree scratch) {
        boolean whole = request.part().isEmpty();
        Optional<Consumer<Path>> setup = task.flatMap(IsolationProvider.Context::setup);
        Consumer<String> warnings = warning -> task.ifPresent(context -> context.warn(warning));
        Predicate<String> check = request.check()
                .<Predicate<String>>map(test -> commit -> scratch.check(commit, setup, test))
                .orElse(null);
        try (CommitHooks hooks = request.hooks()
                .map(runner -> new CommitHooks(scratch, setup, runner, warnings))
                .orElse(null)) {
            ChangeSet chosen = whole ? changes : changes.only(request.part(), scratch.notes());
            Optional<String> tip = request.onBranch()
                    .flatMap(any -> request.branch())
                    .flatMap(name -> changes.checkout().git().findCommit("refs/heads/" + name));
            if (tip.isPresent()) {
                // The branch has the earlier work, so only what has changed since is merged into it.
                String earlier = request.onBranch().orElseThrow();
                List<Delta> since = Delta.between(changes.checkout().git(), earlier, chosen.frozen()).stream()
                        .filter(delta -> whole || request.part().contains(delta.path()))
                        .toList();
                chosen = new ChangeSet(changes.checkout(), earlier, earlier, chosen.frozen(), since, chosen.covers());
            }
            return new ApplyOperation(
                            id,
                            chosen,
                            scope,
                            markers,
                            maxFiles,
                            maxBytes,
                            scratch.notes(),
                            check,
                            task.isPresent(),
                            hooks)
                    .apply(new Destination(request.branch(), tip, request.message()), request.isDryRun());
        }
    }

    private ApplyResult run(ApplyOptions options, boolean dryRun) {
        List<String> part = !options.namesPaths()
                ? List.of()
                : changes.select(options).stream().map(Delta::path).toList();
        if (part.isEmpty() && !options.excluded().isEmpty()) {
            return new ApplyResult.Refused(
                    List.of(Obstacle.of(Obstacle.Kind.NO_CHANGES, "every change is excluded; exclude less")));
        }
        DirectCommands commands = new DirectCommands(environment);
        IsolatedWorkspace.ApplyRequest request = IsolatedWorkspace.ApplyRequest.of(
                options,
                Optional.empty(),
                () -> "Apply a worktree's changes",
                commands,
                part,
                options.verify().map(commands::asCheck).or(() -> verify),
                dryRun);
        String id = Disk.randomId();
        ApplyResult result = inScratch(
                scratch -> apply(request, id, new Worktree(changes.checkout(), scratch.resolve("verify"), scratch)));
        Disk.delete(new ApplyJournal(changes.checkout()).receipt(id));
        return result;
    }

    private static <T> T inScratch(Function<Path, T> work) {
        try {
            Path scratch = Files.createTempDirectory("agent-bridge-").toRealPath();
            try {
                return work.apply(scratch);
            } finally {
                Trash.remove(scratch);
            }
        } catch (IOException e) {
            throw Disk.failure("write", Path.of(System.getProperty("java.io.tmpdir")), e);
        }
    }

    /** Collects an applier's settings. Not thread-safe. */
    public static final class Builder {
        private final Path checkout;
        private final Path worktree;
        private final String base;
        private List<String> owns = List.of(".");
        private int maxFiles = 10_000;
        private long maxBytes = 256 << 20;
        private @Nullable Predicate<Path> verify;
        private Map<String, String> environment = System.getenv();

        private Builder(Path checkout, Path worktree, String base) {
            this.checkout = Platform.real(checkout);
            this.worktree = Platform.real(worktree);
            this.base = requireNonNull(base);
        }

        /** Sets what may change, as {@link TaskRequest.Builder#owns} describes; {@code "."} by default. */
        public Builder owns(List<String> owns) {
            this.owns = List.copyOf(owns);
            return this;
        }

        /** Bounds one apply; 10,000 files and 256 MiB by default. */
        public Builder limits(int maxFiles, long maxBytes) {
            this.maxFiles = maxFiles;
            this.maxBytes = maxBytes;
            return this;
        }

        /** Sets a check that must pass, on the applying thread, in a throwaway copy of the checkout with the changes in it. */
        public Builder verify(Predicate<Path> check) {
            this.verify = requireNonNull(check);
            return this;
        }

        /** Sets git's environment; this process's by default. */
        public Builder environment(Map<String, String> environment) {
            this.environment = Map.copyOf(environment);
            return this;
        }

        /** Records the worktree as it is now. No ref holds the record, so it does not survive {@code git gc --prune=now}. */
        public WorktreeApplier freeze() {
            Checkout owner = Checkout.around(checkout, environment, new StandaloneSupervision());
            String commit = owner.git()
                    .findCommit(base)
                    .orElseThrow(() -> new BridgeException(
                            BridgeException.Code.INVALID_REQUEST,
                            "\"" + base + "\" is no commit of " + owner.top()
                                    + "; name the one that the worktree started from"));
            if (!Files.isDirectory(worktree)) {
                throw new BridgeException(
                        BridgeException.Code.INVALID_REQUEST,
                        "the worktree " + worktree + " is not a directory; check the path");
            }
            return inScratch(scratch -> {
                Git git = owner.gitForReading(worktree);
                StagedEntries staged = registration(owner)
                        .map(folder -> StagedEntries.read(owner, folder, commit, scratch))
                        .orElse(StagedEntries.NOTHING);
                try (TemporaryIndex index = TemporaryIndex.ofTree(git, scratch, commit)) {
                    WorktreeFreezer freezer = new WorktreeFreezer(owner, worktree, scratch);
                    freezer.requireReadable(index.git());
                    String tree = freezer.freeze(
                            index, commit, staged, staged.notCheckedOut(worktree), List.of(), warning -> {});
                    return new WorktreeApplier(
                            ChangeSet.of(
                                    owner, commit, commit, owner.git().commit(tree, commit, "A worktree's changes")),
                            this);
                }
            });
        }

        /**
         * Finds the folder in which git registers the worktree. It searches the repository, since the worktree's
         * {@code .git} file could point anywhere.
         */
        private Optional<Path> registration(Checkout owner) {
            Path all = owner.commonDirectory().resolve("worktrees");
            return Disk.names(all).stream()
                    .map(all::resolve)
                    .filter(folder -> Disk.read(folder.resolve("gitdir"))
                            .filter(link -> Platform.real(Disk.parent(folder.resolve(link.strip())))
                                    .equals(worktree))
                            .isPresent())
                    .findFirst();
        }
    }
}
