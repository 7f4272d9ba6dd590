package dev.agentbridge.isolation;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.agentbridge.model.BridgeException;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.eclipse.jgit.diff.RawText;
import org.eclipse.jgit.diff.RawTextComparator;
import org.eclipse.jgit.merge.MergeAlgorithm;
import org.eclipse.jgit.merge.MergeChunk;
import org.eclipse.jgit.merge.MergeResult;

/** Reads and merges file contents, as bytes. */
final class BlobContents {
    /** Merging holds three versions of a file in memory. */
    static final int LARGEST_MERGE_MIB = 16;

    private BlobContents() {}

    static Map<String, Long> sizes(Git git, Stream<Blob> blobs) {
        String ids = blobs.filter(blob -> blob.isFile() || blob.isLink())
                .map(blob -> blob.id() + "\n")
                .distinct()
                .collect(joining());
        Map<String, Long> sizes = new HashMap<>();
        if (!ids.isEmpty()) {
            git.text(ids.getBytes(UTF_8), "cat-file", "--batch-check")
                    .lines()
                    .forEach(header -> sizes.put(header.substring(0, header.indexOf(' ')), sizeIn(header)));
        }
        return sizes;
    }

    static Map<String, byte[]> read(Git git, Collection<String> ids) {
        Map<String, byte[]> contents = new HashMap<>();
        byte[] batch = ids.isEmpty()
                ? new byte[0]
                : git.bytes((String.join("\n", ids) + "\n").getBytes(UTF_8), "cat-file", "--batch");
        int at = 0;
        while (at < batch.length) {
            int end = at;
            while (batch[end] != '\n') {
                end++;
            }
            String header = new String(batch, at, end - at, UTF_8);
            int size = (int) sizeIn(header);
            contents.put(header.substring(0, header.indexOf(' ')), Arrays.copyOfRange(batch, end + 1, end + 1 + size));
            at = end + size + 2;
        }
        return contents;
    }

    /** Uses git's rule: a file is binary if it has a NUL byte near the start. */
    static boolean isBinary(byte[] content) {
        return IntStream.range(0, Math.min(content.length, 8000)).anyMatch(i -> content[i] == 0);
    }

    static boolean areTooLargeToMerge(Git git, Blob base, Blob ours, Blob theirs) {
        return Stream.of(base, ours, theirs).allMatch(Blob::isFile)
                && sizes(git, Stream.of(base, ours, theirs)).values().stream()
                        .anyMatch(size -> size > (long) LARGEST_MERGE_MIB << 20);
    }

    /** The three-way merge of one path; empty on a conflict, or if the file is too large. */
    static Optional<Blob> merge(Git git, Blob base, Blob ours, Blob theirs) {
        Optional<Blob> trivial = trivialMerge(base, ours, theirs);
        if (trivial.isPresent() || !(base.isFile() && ours.isFile() && theirs.isFile())) {
            return trivial;
        }
        return trivialMerge(base.mode(), ours.mode(), theirs.mode())
                .flatMap(mode -> trivialMerge(base.id(), ours.id(), theirs.id())
                        .or(() -> mergeText(git, base, ours, theirs))
                        .map(id -> new Blob(mode, id)));
    }

    private static <T> Optional<T> trivialMerge(T base, T ours, T theirs) {
        return ours.equals(base) || ours.equals(theirs)
                ? Optional.of(theirs)
                : theirs.equals(base) ? Optional.of(ours) : Optional.empty();
    }

    private static Optional<String> mergeText(Git git, Blob base, Blob ours, Blob theirs) {
        if (areTooLargeToMerge(git, base, ours, theirs)) {
            return Optional.empty();
        }
        Map<String, byte[]> contents = read(git, List.of(base.id(), ours.id(), theirs.id()));
        if (contents.values().stream().anyMatch(BlobContents::isBinary)) {
            return Optional.empty();
        }
        Function<Blob, RawText> text = blob -> new RawText(requireNonNull(contents.get(blob.id())));
        MergeResult<RawText> result = new MergeAlgorithm()
                .merge(RawTextComparator.DEFAULT, text.apply(base), text.apply(ours), text.apply(theirs));
        if (result.containsConflicts()) {
            return Optional.empty();
        }
        ByteArrayOutputStream merged = new ByteArrayOutputStream();
        for (MergeChunk chunk : result) {
            RawText source = result.getSequences().get(chunk.getSequenceIndex());
            for (int line = chunk.getBegin(); line < chunk.getEnd(); line++) {
                ByteBuffer bytes = source.getRawString(line);
                merged.write(bytes.array(), bytes.arrayOffset() + bytes.position(), bytes.remaining());
                if (line + 1 < source.size() || !source.isMissingNewlineAtEnd()) {
                    merged.write('\n');
                }
            }
        }
        return Optional.of(git.text(merged.toByteArray(), "hash-object", "-w", "--no-filters", "--stdin"));
    }

    private static long sizeIn(String header) {
        if (header.endsWith(" missing")) {
            throw new BridgeException(
                    BridgeException.Code.ISOLATION, "the repository lacks an object (" + header + "); run git fsck");
        }
        return Long.parseLong(header.substring(header.lastIndexOf(' ') + 1));
    }
}
