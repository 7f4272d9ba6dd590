package dev.agentbridge.isolation.diff;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.agentbridge.isolation.git.Blob;
import dev.agentbridge.isolation.git.BlobContents;
import dev.agentbridge.isolation.git.Git;
import java.io.ByteArrayOutputStream;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** Merges many files three ways, with a few calls to git for all of them. Not thread-safe. */
public final class FileMerges {
    /** Merging holds three versions of a file in memory. */
    public static final int LARGEST_MIB = 16;

    private static final int MOST_STORED_AT_ONCE = 8 << 20;

    /** One path in the common ancestor and on both sides. */
    public record Sides(String path, Blob base, Blob ours, Blob theirs) {
        Stream<Blob> blobs() {
            return Stream.of(base, ours, theirs);
        }

        Optional<String> mode() {
            return agreed(base.mode(), ours.mode(), theirs.mode());
        }

        /** The result, if the contents need not be read for it. */
        Optional<Blob> plainResult() {
            return agreed(base, ours, theirs)
                    .or(() -> mode().filter(mode -> blobs().allMatch(Blob::isFile))
                            .flatMap(mode ->
                                    agreed(base.id(), ours.id(), theirs.id()).map(id -> new Blob(mode, id))));
        }

        private static <T> Optional<T> agreed(T base, T ours, T theirs) {
            return ours.equals(base) || ours.equals(theirs)
                    ? Optional.of(theirs)
                    : theirs.equals(base) ? Optional.of(ours) : Optional.empty();
        }
    }

    private record Draft(String path, String mode) {}

    private final Git git;
    private final boolean marksConflicts;
    private final List<Draft> drafts = new ArrayList<>();
    private final ByteArrayOutputStream draftContents = new ByteArrayOutputStream();
    private final Map<String, Blob> results = new HashMap<>();
    private final Map<String, Long> marked = new HashMap<>();
    private final Set<String> tooLarge = new HashSet<>();

    private FileMerges(Git git, List<Sides> files, boolean marksConflicts) {
        this.git = git;

        this.marksConflicts = marksConflicts;
        files.forEach(sides -> sides.plainResult().ifPresent(blob -> results.put(sides.path(), blob)));
        List<Sides> texts = files.stream()
                .filter(sides -> !results.containsKey(sides.path())
                        && sides.blobs().allMatch(blob -> blob.isFile() || (marksConflicts && !blob.exists())))
                .toList();
        BlobContents.inBatches(git, texts, Sides::blobs, (long) LARGEST_MIB << 20, this::mergeText);
        storeDrafts();
    }

    /** A file that conflicts gets no result. */
    public static FileMerges of(Git git, List<Sides> files) {
        return new FileMerges(git, files, false);
    }

    /** A text that conflicts gets a result with {@link ConflictMarkers}. */
    static FileMerges marking(Git git, List<Sides> files) {
        return new FileMerges(git, files, true);
    }

    public Optional<Blob> resultOf(Sides file) {
        return Optional.ofNullable(results.get(file.path()));
    }

    public boolean isTooLarge(Sides file) {
        return tooLarge.contains(file.path());
    }

    /** The files that got markers, as {@link ConflictMarkers} counts them. */
    Map<String, Long> marked() {
        return Map.copyOf(marked);
    }

    private void mergeText(Sides file, Map<String, byte[]> contents) {
        if (!file.blobs().map(Blob::id).allMatch(contents::containsKey)) {
            tooLarge.add(file.path());
            return;
        }
        List<LineDiff.Text> texts = file.blobs()
                .map(blob -> new LineDiff.Text(blob, requireNonNull(contents.get(blob.id()))))
                .toList();
        if (texts.stream().anyMatch(text -> BlobContents.isBinary(text.getRawContent()))) {
            return;
        }
        TextMerge merge = new TextMerge(git, texts.get(0), texts.get(1), texts.get(2));
        if (!merge.hasConflicts()) {
            // The texts also agree where only the modes clash, or where one side deleted a file that the other left
            // empty.
            file.mode()
                    .filter(mode -> file.blobs().allMatch(Blob::exists))
                    .ifPresent(mode -> draft(file, mode, merge.bytes()));
        } else if (marksConflicts) {
            byte[] content = merge.bytes();
            marked.put(file.path(), ConflictMarkers.separatorsIn(content) - merge.conflictCount());
            draft(
                    file,
                    file.mode()
                            .filter(agreed -> !agreed.equals(Blob.ABSENT.mode()))
                            .orElse((file.theirs().exists() ? file.theirs() : file.ours()).mode()),
                    content);
        }
    }

    /** Adds a blob to the input of {@code git fast-import}, and the question for its id. */
    private void draft(Sides file, String mode, byte[] content) {
        drafts.add(new Draft(file.path(), mode));
        draftContents.writeBytes(("blob\nmark :1\ndata " + content.length + "\n").getBytes(UTF_8));
        draftContents.writeBytes(content);
        draftContents.writeBytes("\nget-mark :1\n".getBytes(UTF_8));
        if (draftContents.size() > MOST_STORED_AT_ONCE) {
            storeDrafts();
        }
    }

    private void storeDrafts() {
        if (drafts.isEmpty()) {
            return;
        }
        Iterator<String> ids = git.text(draftContents.toByteArray(), "fast-import", "--quiet", "--depth=0")
                .lines()
                .iterator();
        drafts.forEach(draft -> results.put(draft.path(), new Blob(draft.mode(), ids.next())));
        drafts.clear();
        draftContents.reset();
    }
}
