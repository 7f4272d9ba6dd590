package dev.agentbridge.cli.review;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.agentbridge.ApplyOptions;
import dev.agentbridge.ChangeReview;
import dev.agentbridge.cli.FrontEnds;
import dev.agentbridge.model.FileDiff;
import dev.agentbridge.model.Task;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;
import java.util.List;
import java.util.Set;

/** The files that the owner has ticked in a diff. The page names each by a digest of what it showed, so an amended file is never applied unseen. */
final class TickedFiles {
    private TickedFiles() {}

    static String digest(FileDiff file) {
        String shown = String.join(
                "\0",
                file.change().toString(),
                file.notes().toString(),
                file.hunks(),
                file.contentId().orElse(""));
        try {
            return HexFormat.of().formatHex(MessageDigest.getInstance("SHA-256").digest(shown.getBytes(UTF_8)), 0, 8);
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException("every JDK has SHA-256", e);
        }
    }

    /** Narrows an apply to the ticked files, unless that is all of them. */
    static ApplyOptions narrow(ApplyOptions options, ChangeReview changes, Task task, Set<String> digests) {
        if (digests.isEmpty()) {
            throw new Rejection(400, "Tick at least one file.");
        }
        List<FileDiff> all = changes.diff(task.id());
        List<FileDiff> ticked =
                all.stream().filter(file -> digests.contains(digest(file))).toList();
        if (ticked.size() < digests.size()) {
            throw new Rejection(
                    409,
                    "Nothing was applied, since the changes are no longer the ones that you saw. Review them again.");
        }
        if (ticked.size() == all.size()) {
            return options;
        }
        // A changed path starts at the top of the repository, and a relative path to apply at the workspace.
        Path top = FrontEnds.repositoryTop(task);
        List<String> paths =
                ticked.stream().map(file -> top + "/" + file.change().path()).toList();
        if (changes.diff(task.id(), paths).size() != ticked.size()) {
            throw new Rejection(
                    409,
                    "Nothing was applied, since the name of a ticked file also stands for one that is not ticked. Tick that one too.");
        }
        return options.only(paths);
    }
}
