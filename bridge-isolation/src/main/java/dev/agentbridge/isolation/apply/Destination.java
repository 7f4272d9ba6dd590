package dev.agentbridge.isolation.apply;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.agentbridge.isolation.git.Checkout;
import dev.agentbridge.isolation.git.Git;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Where an apply puts its changes.
 *
 * @param branch the branch to commit to, in which case the checkout is left alone
 * @param tip that branch's newest commit; empty if it is to be created
 * @param message that of the commit; empty if the changes stay uncommitted
 */
public record Destination(Optional<String> branch, Optional<String> tip, Optional<String> message) {

    private static final List<String> OPERATIONS_UNDER_WAY = List.of("MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD");

    /** Why no commit can be made there now. */
    Optional<String> problem(Checkout checkout) {
        if (tip.isPresent()) {
            return Optional.of(checkout.git().text("for-each-ref", "--format=%(worktreepath)", ref(checkout.git())))
                    .filter(worktree -> !worktree.isBlank())
                    .map(worktree -> "the branch " + branch.orElseThrow() + " is checked out in " + worktree
                            + "; switch away from it, or commit the changes there");
        }
        if (branch.isPresent()) {
            return problemWithName(checkout.git(), branch.get());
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
        return branch.map(name -> "refs/heads/" + name)
                .or(() -> git.query("symbolic-ref", "-q", "HEAD"))
                .orElse("HEAD");
    }

    /** Makes the commit object as {@code git commit} would: under the owner's name, and signed if the settings say so. */
    public static String commit(Git git, String tree, List<String> parents, String message) {
        Git owners = git;
        for (Map.Entry<String, String> variable : git.identity().entrySet()) {
            owners = owners.with(variable.getKey(), variable.getValue());
        }
        boolean signs = git.query("config", "--type=bool", "commit.gpgsign").equals(Optional.of("true"));
        byte[] text = (message.replace("\r\n", "\n").strip() + "\n").getBytes(UTF_8);
        List<String> arguments = new ArrayList<>(List.of("commit-tree", signs ? "--gpg-sign" : "--no-gpg-sign", tree));
        parents.forEach(parent -> arguments.addAll(List.of("-p", parent)));
        return owners.text(text, arguments.toArray(String[]::new));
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
