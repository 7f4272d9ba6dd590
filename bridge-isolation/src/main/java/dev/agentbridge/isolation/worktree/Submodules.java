package dev.agentbridge.isolation.worktree;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import dev.agentbridge.internal.os.Disk;
import dev.agentbridge.internal.os.Trees;
import dev.agentbridge.isolation.git.Blob;
import dev.agentbridge.isolation.git.Checkout;
import dev.agentbridge.isolation.git.Filters;
import dev.agentbridge.isolation.git.Git;
import dev.agentbridge.isolation.git.TemporaryIndex;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Fills a worktree's submodules from the owner's copies, as plain files with no repository for an agent to configure. */
final class Submodules {
    private static final Pattern PATH_SETTING = Pattern.compile("(submodule\\.[^\\n\\x00]*\\.)path\\n([^\\x00]*)");

    /**
     * One submodule's files in the worktree.
     *
     * @param gitDirectory that of the owner's copy, or else that of the repository around it
     * @param index records what the files were when the agent started
     */
    record Copy(String path, Path gitDirectory, Path index) {}

    private Submodules() {}

    /** Returns every submodule, also those that stay empty, so that no file which a task puts there goes unnoticed. */
    static List<Copy> fill(Worktree worktree, String commit) throws IOException {
        List<Copy> modules = new ArrayList<>();
        fill(worktree, worktree.checkout().usableGitDirectory(), "", commit, modules);
        keepGitOut(worktree, commit, modules);
        return modules;
    }

    /** Makes plain files of the submodules that setup has cloned, whose repositories may have gone with its sandbox. */
    static void afterSetup(Worktree worktree, String commit, List<Copy> modules) throws IOException {
        for (Copy module : modules) {
            if (!Checkout.leadsThroughLink(worktree.root(), module.path())) {
                Trees.files(worktree.root().resolve(module.path())).stream()
                        .filter(file -> file.endsWith(".git"))
                        .forEach(Disk::delete);
            }
        }
        keepGitOut(worktree, commit, modules);
    }

    static List<String> empty(Path root, List<Copy> modules) {
        return modules.stream()
                .map(Copy::path)
                .filter(path -> Disk.names(root.resolve(path)).isEmpty())
                .toList();
    }

    /** Records the submodules' files after the setup commands, so that edits by setup do not count as the agent's. */
    static void remember(Checkout checkout, Path root, List<Copy> modules) {
        present(root, modules).forEach(module -> {
            try (TemporaryIndex index = indexOf(checkout, root, module, Disk.parent(module.index()))) {
                index.addWorkTree(Set.of(), List.of());
                if (Files.exists(index.file())) {
                    TemporaryIndex.copy(index.file(), module.index());
                }
            }
        });
    }

    /** The outermost submodules whose files differ from what was written. */
    static List<String> edited(Checkout checkout, Path root, List<Copy> modules, Path scratch) {
        return present(root, modules)
                .filter(module -> isEdited(checkout, root, module, scratch))
                .map(module -> modules.stream()
                        .map(Copy::path)
                        .filter(outer -> (module.path() + "/").startsWith(outer + "/"))
                        .findFirst()
                        .orElse(module.path()))
                .distinct()
                .toList();
    }

    private static Stream<Copy> present(Path root, List<Copy> modules) {
        return modules.stream()
                .filter(module -> Files.isDirectory(root.resolve(module.path()))
                        && !Checkout.leadsThroughLink(root, module.path()));
    }

    private static boolean isEdited(Checkout checkout, Path root, Copy module, Path scratch) {
        try (TemporaryIndex index = indexOf(checkout, root, module, scratch)) {
            String before = index.fingerprint();
            return !index.addWorkTree(Set.of(), List.of()).isEmpty()
                    || !index.fingerprint().equals(before);
        }
    }

    private static TemporaryIndex indexOf(Checkout checkout, Path root, Copy module, Path scratch) {
        Git git = checkout.git().on(module.gitDirectory(), root.resolve(module.path()));
        return TemporaryIndex.copyOf(
                Filters.forReading(git, ownersCopy(checkout, module.path())), scratch, module.index());
    }

    private static Path ownersCopy(Checkout checkout, String path) {
        Path copy = checkout.top().resolve(path);
        return Files.isDirectory(copy) ? copy : checkout.git().directory();
    }

    /** Has {@code git submodule update} pass over the submodules that have files, since it cannot clone into those. */
    private static void keepGitOut(Worktree worktree, String commit, List<Copy> modules) throws IOException {
        if (modules.isEmpty()) {
            return;
        }
        List<String> empty = empty(worktree.root(), modules);
        String declared = worktree.checkout()
                .git()
                .tryText("config", "-z", "--blob", commit + ":.gitmodules", "--list")
                .orElse("");
        worktree.repository()
                .configure(PATH_SETTING
                        .matcher(declared)
                        .results()
                        .filter(module -> !empty.contains(module.group(2)))
                        .map(module -> Map.entry(module.group(1) + "update", "none"))
                        .toList());
    }

    private static void fill(Worktree worktree, Path outer, String prefix, String commit, List<Copy> modules) {
        Checkout checkout = worktree.checkout();
        Path root = worktree.root();
        if (!Files.exists(root.resolve(prefix + ".gitmodules"))) {
            return;
        }
        for (String line : checkout.git().on(outer, root).fields(UTF_8, "ls-tree", "-r", "-z", commit)) {
            String path = prefix + line.substring(line.indexOf('\t') + 1);
            if (!line.startsWith(Blob.SUBMODULE) || !Files.isDirectory(root.resolve(path), NOFOLLOW_LINKS)) {
                continue;
            }
            String pinned = line.substring(line.lastIndexOf(' ', line.indexOf('\t')) + 1, line.indexOf('\t'));
            Optional<Path> source = checkout.git()
                    .tryText(
                            "rev-parse",
                            "--resolve-git-dir",
                            checkout.top().resolve(path).resolve(".git").toString())
                    .map(checkout.top()::resolve)
                    .filter(directory -> checkout.git()
                            .on(directory, root)
                            .findCommit(pinned)
                            .isPresent());
            Copy module =
                    new Copy(path, source.orElse(outer), worktree.notes().resolve("submodule-" + Disk.randomId()));
            modules.add(module);
            if (source.isPresent()) {
                Filters.forWriting(checkout.git().on(source.get(), root.resolve(path)), ownersCopy(checkout, path))
                        .withIndex(module.index())
                        .text("read-tree", "--reset", "-u", pinned);
                fill(worktree, source.get(), path + "/", pinned, modules);
            }
        }
    }
}
