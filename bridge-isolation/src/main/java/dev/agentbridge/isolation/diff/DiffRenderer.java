package dev.agentbridge.isolation.diff;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.agentbridge.isolation.git.BlobContents;
import dev.agentbridge.isolation.git.Delta;
import dev.agentbridge.isolation.git.Git;
import dev.agentbridge.model.Change;
import dev.agentbridge.model.FileDiff;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.eclipse.jgit.diff.DiffFormatter;
import org.eclipse.jgit.diff.Edit;
import org.eclipse.jgit.diff.EditList;
import org.eclipse.jgit.diff.RawText;
import org.eclipse.jgit.diff.RawTextComparator;
import org.jspecify.annotations.Nullable;

/** Shows frozen changes. Only git's objects are read, so no link is ever followed. */
public final class DiffRenderer {
    private static final long LARGEST_FILE_SHOWN = 16 << 20;
    private static final int PATHS_PER_COMMAND = 100;

    private record RenderedDiff(
            Change change, int added, int removed, List<String> notes, String hunks, Optional<String> contentId)
            implements FileDiff {}

    private DiffRenderer() {}

    public static List<FileDiff> of(ChangeSet changes, List<String> patterns) {
        List<FileDiff> diffs = new ArrayList<>();
        BlobContents.inBatches(
                changes.checkout().git(),
                changes.under(patterns),
                delta -> Stream.of(delta.before(), delta.after()),
                LARGEST_FILE_SHOWN,
                (delta, contents) -> diffs.add(show(
                        changes.checkout().git(),
                        delta,
                        contents.get(delta.before().id()),
                        contents.get(delta.after().id()))));
        return List.copyOf(diffs);
    }

    public static void writePatch(ChangeSet changes, List<String> patterns, OutputStream out) {
        List<String> command = List.of(
                "diff-tree",
                "-r",
                "-p",
                "-U3",
                "--binary",
                "--full-index",
                "--no-renames",
                "--no-ext-diff",
                "--no-textconv",
                "--no-color",
                "--ignore-submodules=none",
                "--src-prefix=a/",
                "--dst-prefix=b/",
                changes.base(),
                changes.frozen(),
                "--");
        if (patterns.isEmpty()) {
            changes.checkout().git().stream(new byte[0], out, command);
            return;
        }
        List<String> paths = changes.under(patterns).stream().map(Delta::path).toList();
        for (int from = 0; from < paths.size(); from += PATHS_PER_COMMAND) {
            changes.checkout().git().stream(
                    new byte[0],
                    out,
                    Stream.concat(command.stream(), paths.stream().skip(from).limit(PATHS_PER_COMMAND))
                            .toList());
        }
    }

    private static FileDiff show(Git git, Delta delta, byte @Nullable [] before, byte @Nullable [] after) {
        List<String> notes = new ArrayList<>();
        if (delta.before().isLink() || delta.after().isLink()) {
            notes.add("symbolic link");
        }
        if (delta.after().exists()
                && !delta.after()
                        .mode()
                        .equals(delta.before().exists() ? delta.before().mode() : "100644")) {
            notes.add("mode " + (delta.before().exists() ? delta.before().mode() + " to " : "")
                    + delta.after().mode());
        }
        if (before == null || after == null || BlobContents.isBinary(before) || BlobContents.isBinary(after)) {
            notes.add(
                    delta.before().isSubmodule() || delta.after().isSubmodule()
                            ? "submodule"
                            : before == null || after == null ? "too large to show" : "binary file");
            return new RenderedDiff(
                    delta.change(),
                    0,
                    0,
                    List.copyOf(notes),
                    "",
                    Optional.of(delta.after().id()));
        }
        if (mixesLineEndings(after) && !mixesLineEndings(before)) {
            notes.add("mixed line endings");
        }
        RawText old = new LineDiff.Text(delta.before(), before);
        RawText changed = new LineDiff.Text(delta.after(), after);
        EditList edits = new LineDiff(git).diff(RawTextComparator.DEFAULT, old, changed);
        ByteArrayOutputStream hunks = new ByteArrayOutputStream();
        try (DiffFormatter formatter = new DiffFormatter(hunks)) {
            formatter.format(edits, old, changed);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return new RenderedDiff(
                delta.change(),
                edits.stream().mapToInt(Edit::getLengthB).sum(),
                edits.stream().mapToInt(Edit::getLengthA).sum(),
                List.copyOf(notes),
                hunks.toString(UTF_8),
                Optional.of(delta.after().id()));
    }

    private static boolean mixesLineEndings(byte[] text) {
        int endings = 0;
        int withReturn = 0;
        for (int i = 0; i < text.length; i++) {
            if (text[i] == '\n') {
                endings++;
                withReturn += i > 0 && text[i - 1] == '\r' ? 1 : 0;
            }
        }
        return withReturn > 0 && withReturn < endings;
    }
}
