package dev.agentbridge.isolation.git;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import dev.agentbridge.internal.os.Disk;
import dev.agentbridge.internal.os.Trash;
import dev.agentbridge.internal.os.Trees;
import dev.agentbridge.model.BridgeException;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * The commits and stashes in a private repository that the task's files do not show, such as those on a branch that it has left.
 * They would go with that repository, so they are copied into the owner's.
 */
public final class SideWork {
    private static final String KEPT = "refs/agent-bridge/kept/";
    private static final int MOST_WARNINGS = 10;
    private static final int LONGEST_REFLOG = 16 << 20;
    private static final int LONGEST_SUBJECT = 100;
    private static final Pattern STASHED = Pattern.compile("(?m)^\\p{XDigit}+ (\\p{XDigit}{40,64}) ");
    private static final Pattern LEFT = Pattern.compile("(?m)^(\\p{XDigit}{40,64}) [^\\t\\n]*\\tcheckout: ");

    private final PrivateRepository repository;
    private final Git owner;
    private final Git git;

    public SideWork(PrivateRepository repository, Git owner) {
        this.repository = repository;
        this.owner = owner;
        this.git = repository.git(owner);
    }

    /** What the names of the refs that hold the work kept under this name start with. */
    public static String refsOf(String name) {
        return KEPT + name + "/";
    }

    /**
     * Keeps the work, and says in a warning how to get it. Doing so again changes nothing.
     *
     * @param shown the revisions whose work is not on the side
     */
    public void keep(String name, List<String> shown, Consumer<String> warnings) {
        if (!repository.hasOwnObjects()) {
            return;
        }
        try {
            Map<String, String> advice = find(shown);
            if (advice.isEmpty()) {
                return;
            }
            copyToOwner(advice.keySet(), refsOf(name));
            advice.values().stream().limit(MOST_WARNINGS).forEach(warnings);
            if (advice.size() > MOST_WARNINGS) {
                warnings.accept("the task left " + (advice.size() - MOST_WARNINGS)
                        + " more commits or stashes aside; to list them all, run: git for-each-ref " + refsOf(name));
            }
        } catch (BridgeException e) {
            // A full disk or a time limit is worth another try, but a repository that the task wrecked is not.
            if (e.code() != BridgeException.Code.ISOLATION || Disk.isNearlyFull(repository.folder())) {
                throw e;
            }
            warnings.accept("the task's own repository cannot be read, so no commit or stash of it was kept: "
                    + e.getMessage());
        }
    }

    /** Each commit to keep, with the words for the owner. */
    private Map<String, String> find(List<String> shown) {
        List<String> stashes = inReflog("logs/refs/stash", STASHED);
        String revisions = Stream.of(
                        Stream.of("HEAD"),
                        inReflog("logs/HEAD", LEFT).stream(),
                        stashes.stream().map(stash -> stash + "^"),
                        Stream.concat(shown.stream(), repository.firstTips()).map(known -> "^" + known))
                .flatMap(some -> some)
                .collect(joining("\n", "", "\n"));
        List<String[]> commits = git.text(
                        revisions.getBytes(UTF_8),
                        "rev-list",
                        "--no-commit-header",
                        "--format=%H%x00%P%x00%s",
                        "--ignore-missing",
                        "--stdin",
                        "--branches",
                        "--tags",
                        "--not",
                        "--remotes",
                        "--")
                .lines()
                .map(line -> line.split("\0", 3))
                .filter(fields -> fields.length == 3)
                .toList();
        Set<String> parents = commits.stream()
                .flatMap(commit -> Stream.of(commit[1].split(" ", -1)))
                .collect(toSet());
        Map<String, String> advice = new LinkedHashMap<>();
        commits.stream()
                .filter(commit -> !parents.contains(commit[0]))
                .forEach(tip -> advice.put(
                        tip[0],
                        "the task left the commit \"" + tip[2].substring(0, Math.min(tip[2].length(), LONGEST_SUBJECT))
                                + "\" aside, and it is kept; to get it, run: git branch kept-" + tip[0].substring(0, 8)
                                + " " + tip[0]));
        stashes.forEach(stash -> advice.put(
                stash,
                "the task left work in a stash, which is not among its files; to get it, run: git stash apply "
                        + stash));
        return advice;
    }

    /** A bundle makes git check each object, which a plain copy of the files would not. */
    private void copyToOwner(Set<String> commits, String refs) {
        List<String> updates = commits.stream()
                .map(commit -> "update " + refs + commit + "\0" + commit + "\0")
                .toList();
        git.runWithInput(updates, UTF_8, "update-ref", "-z", "--stdin");
        Path bundle = Trash.temporaryIn(repository.folder());
        try {
            String revisions = Stream.concat(
                            commits.stream().map(commit -> refs + commit),
                            repository.firstTips().map(known -> "^" + known))
                    .collect(joining("\n", "", "\n"));
            git.text(
                    revisions.getBytes(UTF_8),
                    "bundle",
                    "create",
                    "--quiet",
                    bundle.toString(),
                    "--ignore-missing",
                    "--stdin");
            owner.text("bundle", "unbundle", bundle.toString());
        } finally {
            Disk.delete(bundle);
        }
        owner.runWithInput(updates, UTF_8, "update-ref", "-z", "--stdin");
    }

    private List<String> inReflog(String file, Pattern entry) {
        return entry.matcher(Trees.readRegularFile(repository.gitDirectory().resolve(file), LONGEST_REFLOG)
                        .orElse(""))
                .results()
                .map(found -> found.group(1))
                .filter(commit -> !commit.matches("0+"))
                .distinct()
                .toList();
    }
}
