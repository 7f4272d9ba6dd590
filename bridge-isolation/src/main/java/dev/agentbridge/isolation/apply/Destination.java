package dev.agentbridge.isolation.apply;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.agentbridge.isolation.git.Checkout;
import dev.agentbridge.isolation.git.Git;
import java.nio.file.Files;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Where an apply puts its changes.
 *
 * @param newBranch the branch to create, in which case the checkout is left alone
 * @param message that of the commit; empty if the changes stay uncommitted
 */
public record Destination(Optional<String> newBranch, Optional<String> message) {

    private static final List<String> OPERATIONS_UNDER_WAY = List.of("MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD");

    /** Why no commit can be made there now. */
    Optional<String> problem(Checkout checkout) {
        if (newBranch.isPresent()) {
            return problemWithName(checkout.git(), newBranch.get());
        }
        if (message.isEmpty()) {
            return Optional.empty();
        }
        if (OPERATIONS_UNDER_WAY.stream().map(checkout.gitDirectory()::resolve).anyMatch(Files::exists)) {
            return Optional.of(
                    "git is in the middle of a merge, a cherry-pick or a revert; finish or abort that first");
        }
        return Optional.of(checkout.gitDirectory().resolve("index.lock"))
                .filter(Files::exists)
                .map(lock ->
                        "another git command holds " + lock + "; wait for it, or remove the file if none is running");
    }

    /** The ref that the commit goes to. */
    String ref(Git git) {
        return newBranch
                .map(name -> "refs/heads/" + name)
                .or(() -> git.query("symbolic-ref", "-q", "HEAD"))
                .orElse("HEAD");
    }

    /** Makes the commit object as {@code git commit} would: under the owner's name, and signed if the settings say so. */
    static String commit(Git git, String tree, String parent, String message) {
        Git owners = git;
        for (Map.Entry<String, String> variable : git.identity().entrySet()) {
            owners = owners.with(variable.getKey(), variable.getValue());
        }
        boolean signs = git.query("config", "--type=bool", "commit.gpgsign").equals(Optional.of("true"));
        byte[] text = (message.replace("\r\n", "\n").strip() + "\n").getBytes(UTF_8);
        return owners.text(text, "commit-tree", signs ? "--gpg-sign" : "--no-gpg-sign", "-p", parent, tree);
    }

    private static Optional<String> problemWithName(Git git, String branch) {
        String ref = "refs/heads/" + branch;
        if (branch.startsWith("-")
                || branch.equals("HEAD")
                || branch.contains("\0")
                || git.query("check-ref-format", ref).isEmpty()) {
            return Optional.of("\"" + branch + "\" is not a valid branch name; choose another");
        }
        return git.text("for-each-ref", "--format=%(refname)/", "refs/heads")
                .lines()
                .filter(other -> other.startsWith(ref + "/") || ref.startsWith(other))
                .findFirst()
                .map(other -> "the branch " + branch + " exists, or clashes with one that does; choose another name");
    }
}
