package dev.agentbridge.isolation.diff;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Objects.requireNonNullElse;

import dev.agentbridge.isolation.git.Blob;
import dev.agentbridge.isolation.git.Git;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.eclipse.jgit.diff.DiffAlgorithm;
import org.eclipse.jgit.diff.Edit;
import org.eclipse.jgit.diff.EditList;
import org.eclipse.jgit.diff.HistogramDiff;
import org.eclipse.jgit.diff.RawText;
import org.eclipse.jgit.diff.RawTextComparator;
import org.eclipse.jgit.diff.Sequence;
import org.eclipse.jgit.diff.SequenceComparator;

/**
 * Finds the edits between two versions of a file. JGit starts no process, but its time grows with the square of a stretch that
 * is edited throughout, so long stretches go to git.
 */
final class LineDiff extends DiffAlgorithm {
    private static final int MOST_LINES_FOR_JGIT = 2000;
    private static final Pattern HUNK = Pattern.compile("(?md)^@@ -(\\d+)(?:,(\\d+))? \\+(\\d+)(?:,(\\d+))? @@");

    /** The lines of a blob that the repository has. */
    static final class Text extends RawText {
        private final Blob blob;

        Text(Blob blob, byte[] content) {
            super(content);
            this.blob = blob;
        }
    }

    private final Git git;

    LineDiff(Git git) {
        this.git = git;
    }

    @Override
    public <S extends Sequence> EditList diff(SequenceComparator<? super S> comparator, S before, S after) {
        Edit stretch = comparator.reduceCommonStartEnd(before, after, new Edit(0, before.size(), 0, after.size()));
        return stretch.getType() == Edit.Type.REPLACE
                        && Math.max(stretch.getLengthA(), stretch.getLengthB()) > MOST_LINES_FOR_JGIT
                ? slidDown(askGit(((Text) before).blob, ((Text) after).blob), (Text) before, (Text) after)
                : super.diff(comparator, before, after);
    }

    @Override
    public <S extends Sequence> EditList diffNonCommon(SequenceComparator<? super S> comparator, S before, S after) {
        return new HistogramDiff().diffNonCommon(comparator, before, after);
    }

    private EditList askGit(Blob before, Blob after) {
        byte[] patch = git.bytes(
                new byte[0],
                "diff",
                "--unified=0",
                "--inter-hunk-context=0",
                "--diff-algorithm=myers",
                "--no-indent-heuristic",
                "--text",
                "--no-ext-diff",
                "--no-textconv",
                "--no-color",
                before.id(),
                after.id(),
                "--");
        EditList edits = new EditList();
        HUNK.matcher(new String(patch, ISO_8859_1))
                .results()
                .forEach(hunk -> edits.add(new Edit(
                        begin(hunk, 1),
                        begin(hunk, 1) + length(hunk, 1),
                        begin(hunk, 3),
                        begin(hunk, 3) + length(hunk, 3))));
        return edits;
    }

    /**
     * Lines that are added or removed beside equal ones fit in several places, of which JGit takes the last. A merge would make
     * the same edit twice if its two sides chose differently.
     */
    private static EditList slidDown(EditList edits, Text before, Text after) {
        int limit = before.size();
        for (int i = edits.size() - 1; i >= 0; i--) {
            Edit edit = edits.get(i);
            while (edit.getEndA() < limit
                    && switch (edit.getType()) {
                        case INSERT -> RawTextComparator.DEFAULT.equals(after, edit.getBeginB(), after, edit.getEndB());
                        case DELETE ->
                            RawTextComparator.DEFAULT.equals(before, edit.getBeginA(), before, edit.getEndA());
                        default -> false;
                    }) {
                edit.shift(1);
            }
            limit = edit.getBeginA();
        }
        return edits;
    }

    /** Git counts lines from 1, and gives an empty range the number of the line before it. */
    private static int begin(MatchResult hunk, int group) {
        return Integer.parseInt(hunk.group(group)) - Math.min(1, length(hunk, group));
    }

    private static int length(MatchResult hunk, int group) {
        return Integer.parseInt(requireNonNullElse(hunk.group(group + 1), "1"));
    }
}
