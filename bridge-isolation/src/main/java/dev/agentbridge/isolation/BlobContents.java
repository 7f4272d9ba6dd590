package dev.agentbridge.isolation;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import dev.agentbridge.model.BridgeException;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Reads and merges file contents, as bytes. */
final class BlobContents {
    /** Merging holds three versions of a file in memory. */
    static final int LARGEST_MERGE_MIB = 16;

    private static final long MOST_READ_AT_ONCE = 8 << 20;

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

    /** Reads some blobs of each delta, a few megabytes at a time. Those past the largest size, and submodules, are missing from the map that is passed on. */
    static void inBatches(
            Git git,
            List<Delta> deltas,
            Function<Delta, Stream<Blob>> wanted,
            long largest,
            BiConsumer<Delta, Map<String, byte[]>> reader) {
        Map<String, Long> sizes = sizes(git, deltas.stream().flatMap(wanted));
        int next = 0;
        while (next < deltas.size()) {
            int first = next;
            Set<String> ids = new HashSet<>();
            long bytes = 0;
            while (next < deltas.size() && bytes < MOST_READ_AT_ONCE) {
                for (Blob blob : wanted.apply(deltas.get(next++)).toList()) {
                    long size = sizes.getOrDefault(blob.id(), Long.MAX_VALUE);
                    bytes += size <= largest && ids.add(blob.id()) ? size : 0;
                }
            }
            Map<String, byte[]> contents = read(git, ids);
            contents.put(Blob.ABSENT.id(), new byte[0]);
            deltas.subList(first, next).forEach(delta -> reader.accept(delta, contents));
        }
    }

    /** The contents of these blobs, in order, with none for an absent one. Empty unless all are text that is small enough to merge. */
    static Optional<List<byte[]>> texts(Git git, Blob... blobs) {
        List<Blob> present = Stream.of(blobs).filter(Blob::exists).toList();
        if (!present.stream().allMatch(Blob::isFile) || isAnyTooLarge(git, present)) {
            return Optional.empty();
        }
        Map<String, byte[]> contents = read(git, present.stream().map(Blob::id).toList());
        return Optional.of(Stream.of(blobs)
                        .map(blob -> contents.getOrDefault(blob.id(), new byte[0]))
                        .toList())
                .filter(texts -> texts.stream().noneMatch(BlobContents::isBinary));
    }

    static String store(Git git, byte[] content) {
        return git.text(content, "hash-object", "-w", "--no-filters", "--stdin");
    }

    /** Uses git's rule: a file is binary if it has a NUL byte near the start. */
    static boolean isBinary(byte[] content) {
        return IntStream.range(0, Math.min(content.length, 8000)).anyMatch(i -> content[i] == 0);
    }

    static boolean areTooLargeToMerge(Git git, Blob base, Blob ours, Blob theirs) {
        return Stream.of(base, ours, theirs).allMatch(Blob::isFile) && isAnyTooLarge(git, List.of(base, ours, theirs));
    }

    private static boolean isAnyTooLarge(Git git, List<Blob> files) {
        return sizes(git, files.stream()).values().stream().anyMatch(size -> size > (long) LARGEST_MERGE_MIB << 20);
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

    static <T> Optional<T> trivialMerge(T base, T ours, T theirs) {
        return ours.equals(base) || ours.equals(theirs)
                ? Optional.of(theirs)
                : theirs.equals(base) ? Optional.of(ours) : Optional.empty();
    }

    private static Optional<String> mergeText(Git git, Blob base, Blob ours, Blob theirs) {
        return texts(git, base, ours, theirs)
                .map(texts -> new TextMerge(texts.get(0), texts.get(1), texts.get(2)))
                .filter(merge -> !merge.hasConflicts())
                .map(merge -> store(git, merge.bytes()));
    }

    private static long sizeIn(String header) {
        if (header.endsWith(" missing")) {
            throw new BridgeException(
                    BridgeException.Code.ISOLATION, "the repository lacks an object (" + header + "); run git fsck");
        }
        return Long.parseLong(header.substring(header.lastIndexOf(' ') + 1));
    }
}
