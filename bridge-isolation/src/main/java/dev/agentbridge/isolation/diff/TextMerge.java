package dev.agentbridge.isolation.diff;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.agentbridge.isolation.git.Git;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.util.stream.StreamSupport;
import org.eclipse.jgit.diff.RawText;
import org.eclipse.jgit.diff.RawTextComparator;
import org.eclipse.jgit.merge.MergeAlgorithm;
import org.eclipse.jgit.merge.MergeChunk;
import org.eclipse.jgit.merge.MergeResult;

/** The three-way merge of one text, line by line and as bytes. */
final class TextMerge {
    private final MergeResult<RawText> result;
    private final String lineEnding;

    TextMerge(Git git, LineDiff.Text base, LineDiff.Text ours, LineDiff.Text theirs) {
        this.result = new MergeAlgorithm(new LineDiff(git)).merge(RawTextComparator.DEFAULT, base, ours, theirs);
        this.lineEnding = RawText.isCrLfText((ours.size() > 0 ? ours : theirs).getRawContent()) ? "\r\n" : "\n";
    }

    boolean hasConflicts() {
        return result.containsConflicts();
    }

    long conflictCount() {
        return StreamSupport.stream(result.spliterator(), false)
                .filter(chunk -> chunk.getConflictState() == MergeChunk.ConflictState.FIRST_CONFLICTING_RANGE)
                .count();
    }

    /** The merged text, with each conflict between {@link ConflictMarkers}. */
    byte[] bytes() {
        ByteArrayOutputStream merged = new ByteArrayOutputStream();
        for (MergeChunk chunk : result) {
            switch (chunk.getConflictState()) {
                case NO_CONFLICT -> copy(chunk, merged, "");
                case FIRST_CONFLICTING_RANGE -> {
                    merged.writeBytes((ConflictMarkers.START + lineEnding).getBytes(UTF_8));
                    copy(chunk, merged, lineEnding);
                }
                case NEXT_CONFLICTING_RANGE -> {
                    merged.writeBytes((ConflictMarkers.SEPARATOR + lineEnding).getBytes(UTF_8));
                    copy(chunk, merged, lineEnding);
                    merged.writeBytes((ConflictMarkers.END + lineEnding).getBytes(UTF_8));
                }
                case BASE_CONFLICTING_RANGE -> {}
            }
        }
        return merged.toByteArray();
    }

    /** The last argument ends a last line that has no ending, so that a marker can follow it. */
    private void copy(MergeChunk chunk, ByteArrayOutputStream merged, String missingEnding) {
        RawText source = result.getSequences().get(chunk.getSequenceIndex());
        for (int line = chunk.getBegin(); line < chunk.getEnd(); line++) {
            ByteBuffer bytes = source.getRawString(line);
            merged.write(bytes.array(), bytes.arrayOffset() + bytes.position(), bytes.remaining());
            boolean hasEnding = line + 1 < source.size() || !source.isMissingNewlineAtEnd();
            merged.writeBytes((hasEnding ? "\n" : missingEnding).getBytes(UTF_8));
        }
    }
}
