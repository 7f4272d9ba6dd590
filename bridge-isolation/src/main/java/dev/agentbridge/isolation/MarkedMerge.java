package dev.agentbridge.isolation;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Changes merged onto a commit, with what conflicts left for an agent to resolve.
 *
 * @param commit a child of that commit
 * @param marked the files that got markers, as {@link ConflictMarkers} counts them
 * @param unmarked the other paths in conflict, such as binary files. The changes' side stands there
 */
record MarkedMerge(String commit, Map<String, Long> marked, List<String> unmarked) {
    static MarkedMerge of(ChangeSet changes, String onto, Path scratch) {
        Git git = changes.checkout().git();
        Map<String, Blob> committed = Delta.results(Delta.between(git, changes.base(), onto));
        Map<String, Long> marked = new HashMap<>();
        List<String> unmarked = new ArrayList<>();
        List<Delta> writes = new ArrayList<>();
        for (Delta change : changes.deltas()) {
            Blob there = committed.getOrDefault(change.path(), change.before());
            Optional<Blob> merged = BlobContents.merge(git, change.before(), there, change.after())
                    .or(() -> mark(git, change, there, marked));
            if (merged.isEmpty()) {
                unmarked.add(change.path());
            }
            writes.add(new Delta(change.path(), there, merged.orElse(change.after())));
        }
        String commit = TemporaryIndex.commitOnto(git, scratch, onto, writes, "Earlier changes, merged");
        unmarked.addAll(Delta.displaced(git, onto, commit, writes));
        return new MarkedMerge(commit, marked, unmarked);
    }

    List<String> conflicts() {
        return Stream.concat(marked.keySet().stream(), unmarked.stream())
                .sorted()
                .toList();
    }

    private static Optional<Blob> mark(Git git, Delta change, Blob there, Map<String, Long> marked) {
        return BlobContents.texts(git, change.before(), there, change.after()).flatMap(texts -> {
            TextMerge merge = new TextMerge(texts.get(0), texts.get(1), texts.get(2));
            // The texts agree where only the modes clash, or where one side deleted a file that the other left empty.
            if (!merge.hasConflicts()) {
                return Optional.empty();
            }
            byte[] content = merge.bytes();
            marked.put(change.path(), ConflictMarkers.separatorsIn(content) - merge.conflictCount());
            String mode = BlobContents.trivialMerge(
                            change.before().mode(), there.mode(), change.after().mode())
                    .filter(agreed -> !agreed.equals(Blob.ABSENT.mode()))
                    .orElse((change.after().exists() ? change.after() : there).mode());
            return Optional.of(new Blob(mode, BlobContents.store(git, content)));
        });
    }
}
