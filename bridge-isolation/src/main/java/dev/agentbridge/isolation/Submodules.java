package dev.agentbridge.isolation;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import dev.agentbridge.internal.os.Disk;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;

/** Fills a worktree's submodules from the owner's copies, as plain files with no repository for an agent to configure. */
final class Submodules {

    /** One submodule's files in the worktree. The index records what they were when the agent started. */
    record Copy(String path, Path gitDirectory, Path index) {}

    private Submodules() {}

    static List<Copy> fill(Checkout checkout, Path root, String commit, Path scratch, Consumer<String> warnings) {
        List<Copy> filled = new ArrayList<>();
        fill(checkout, checkout.git(), "", root, commit, scratch, warnings, filled);
        return filled;
    }

    /** Records the submodules' files after the setup commands, so that edits by setup do not count as the agent's. */
    static void remember(Checkout checkout, Path root, List<Copy> filled) {
        for (Copy module : filled) {
            try (TemporaryIndex index = TemporaryIndex.copyOf(
                    checkout.git().on(module.gitDirectory(), root.resolve(module.path())),
                    Disk.parent(module.index()),
                    module.index())) {
                index.addWorkTree(Set.of(), List.of());
                TemporaryIndex.copy(index.file(), module.index());
            }
        }
    }

    /** The outermost submodules whose files differ from what was written. */
    static List<String> edited(Checkout checkout, Path root, List<Copy> filled, Path scratch) {
        return filled.stream()
                .filter(module -> Files.isDirectory(root.resolve(module.path()))
                        && !Checkout.leadsThroughLink(root, module.path())
                        && isEdited(checkout, root, module, scratch))
                .map(module -> filled.stream()
                        .map(Copy::path)
                        .filter(outer -> (module.path() + "/").startsWith(outer + "/"))
                        .findFirst()
                        .orElse(module.path()))
                .distinct()
                .toList();
    }

    private static boolean isEdited(Checkout checkout, Path root, Copy module, Path scratch) {
        try (TemporaryIndex index = TemporaryIndex.copyOf(
                checkout.git().on(module.gitDirectory(), root.resolve(module.path())), scratch, module.index())) {
            String before = index.fingerprint();
            return !index.addWorkTree(Set.of(), List.of()).isEmpty()
                    || !index.fingerprint().equals(before);
        }
    }

    private static void fill(
            Checkout checkout,
            Git owner,
            String prefix,
            Path root,
            String commit,
            Path scratch,
            Consumer<String> warnings,
            List<Copy> filled) {
        if (!Files.exists(root.resolve(prefix + ".gitmodules"))) {
            return;
        }
        for (String line : owner.fields(UTF_8, "ls-tree", "-r", "-z", commit)) {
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
                    .map(checkout.top()::resolve);
            Optional<Git> git = source.map(directory -> checkout.git().on(directory, root.resolve(path)))
                    .filter(local -> local.findCommit(pinned).isPresent());
            if (source.isEmpty() || git.isEmpty()) {
                warnings.accept(
                        "the submodule " + path
                                + " is empty in the worktree, since the checkout has no copy of it; run \"git submodule update --init\"");
                continue;
            }
            Path index = scratch.resolve("submodule-" + Disk.randomId());
            git.get().withIndex(index).text("read-tree", "--reset", "-u", pinned);
            filled.add(new Copy(path, source.get(), index));
            fill(checkout, git.get(), path + "/", root, pinned, scratch, warnings, filled);
        }
    }
}
