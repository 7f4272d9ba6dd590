package dev.agentbridge.isolation.diff;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.stream.Collectors.toMap;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.agentbridge.internal.json.Json;
import dev.agentbridge.isolation.git.BlobContents;
import dev.agentbridge.isolation.git.Delta;
import dev.agentbridge.isolation.git.Git;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * The markers that a merge put into a task's files, and the search for those that are left. The first and last line of a
 * conflict have labels of the bridge's own, so a file that merely shows git's markers, as a manual may, is not taken for one.
 *
 * @param separatorsByPath for each marked file, how many of its own lines look like the middle marker, as a heading's underline can
 */
public record ConflictMarkers(Map<String, Long> separatorsByPath) {
    public static final ConflictMarkers NONE = new ConflictMarkers(Map.of());
    static final String START = "<<<<<<< the newer commit";
    static final String SEPARATOR = "=======";
    static final String END = ">>>>>>> the earlier task";

    public static ConflictMarkers read(JsonNode json) {
        return new ConflictMarkers(json.propertyStream()
                .collect(toMap(Map.Entry::getKey, file -> file.getValue().asLong())));
    }

    static long separatorsIn(byte[] content) {
        return lines(content).filter(SEPARATOR::equals).count();
    }

    public List<String> paths() {
        return separatorsByPath.keySet().stream().sorted().toList();
    }

    public JsonNode toJson() {
        ObjectNode json = Json.object();
        separatorsByPath.forEach(json::put);
        return json;
    }

    /** These markers and those of a later merge, which must not excuse what is left of these. */
    public ConflictMarkers plus(Map<String, Long> later) {
        Map<String, Long> all = new HashMap<>(later);
        all.putAll(separatorsByPath);
        return new ConflictMarkers(all);
    }

    /** The changed files that hold a marker. All are searched, since a file may have been moved with its markers. */
    public List<String> leftIn(Git git, List<Delta> deltas) {
        if (separatorsByPath.isEmpty()) {
            return List.of();
        }
        List<String> marked = new ArrayList<>();
        // Marking joins two versions of a file, so the result can be larger than what may be merged.
        BlobContents.inBatches(
                git,
                deltas,
                delta -> Stream.of(delta.after()),
                (3L * FileMerges.LARGEST_MIB) << 20,
                (delta, contents) -> {
                    byte[] content = contents.get(delta.after().id());
                    if (content != null && holdsMarker(delta.path(), content)) {
                        marked.add(delta.path());
                    }
                });
        return marked;
    }

    private boolean holdsMarker(String path, byte[] content) {
        return lines(content).anyMatch(line -> line.equals(START) || line.equals(END))
                || separatorsIn(content) > separatorsByPath.getOrDefault(path, Long.MAX_VALUE);
    }

    /** Without their indentation, which a formatter may have added. */
    private static Stream<String> lines(byte[] content) {
        return new String(content, ISO_8859_1).lines().map(String::strip);
    }
}
