package dev.agentbridge.isolation.git;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import dev.agentbridge.model.BridgeException;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Reads file contents, as bytes. */
public final class BlobContents {
    private static final long MOST_READ_AT_ONCE = 8 << 20;

    private BlobContents() {}

    public static Map<String, Long> sizes(Git git, Stream<Blob> blobs) {
        String ids = blobs.filter(blob -> blob.isFile() || blob.isLink())
                .map(blob -> blob.id() + "\n")
                .distinct()
                .collect(joining());
        Map<String, Long> sizes = new HashMap<>();
        if (!ids.isEmpty()) {
            git.text(ids.getBytes(UTF_8), "cat-file", "--batch-check", "--buffer")
                    .lines()
                    .forEach(header -> sizes.put(header.substring(0, header.indexOf(' ')), sizeIn(header)));
        }
        return sizes;
    }

    private static Map<String, byte[]> read(Git git, Collection<String> ids) {
        Map<String, byte[]> contents = new HashMap<>();
        byte[] batch = ids.isEmpty()
                ? new byte[0]
                : git.bytes((String.join("\n", ids) + "\n").getBytes(UTF_8), "cat-file", "--batch", "--buffer");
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

    /** Reads some blobs of each file, a few megabytes at a time. Those past the largest size, and submodules, are missing from the map that is passed on. */
    public static <T> void inBatches(
            Git git,
            List<T> files,
            Function<T, Stream<Blob>> wanted,
            long largest,
            BiConsumer<T, Map<String, byte[]>> reader) {
        Map<String, Long> sizes = sizes(git, files.stream().flatMap(wanted));
        int next = 0;
        while (next < files.size()) {
            int first = next;
            Set<String> ids = new HashSet<>();
            long bytes = 0;
            while (next < files.size() && bytes < MOST_READ_AT_ONCE) {
                for (Blob blob : wanted.apply(files.get(next++)).toList()) {
                    long size = sizes.getOrDefault(blob.id(), Long.MAX_VALUE);
                    bytes += size <= largest && ids.add(blob.id()) ? size : 0;
                }
            }
            Map<String, byte[]> contents = read(git, ids);
            contents.put(Blob.ABSENT.id(), new byte[0]);
            files.subList(first, next).forEach(file -> reader.accept(file, contents));
        }
    }

    /** Uses git's rule: a file is binary if it has a NUL byte near the start. */
    public static boolean isBinary(byte[] content) {
        return IntStream.range(0, Math.min(content.length, 8000)).anyMatch(i -> content[i] == 0);
    }

    private static long sizeIn(String header) {
        if (header.endsWith(" missing")) {
            throw new BridgeException(
                    BridgeException.Code.ISOLATION, "the repository lacks an object (" + header + "); run git fsck");
        }
        return Long.parseLong(header.substring(header.lastIndexOf(' ') + 1));
    }
}
