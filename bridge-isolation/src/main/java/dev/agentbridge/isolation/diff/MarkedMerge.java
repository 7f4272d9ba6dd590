package dev.agentbridge.isolation.diff;

import dev.agentbridge.isolation.git.Blob;
import dev.agentbridge.isolation.git.Delta;
import dev.agentbridge.isolation.git.Git;
import dev.agentbridge.isolation.git.TemporaryIndex;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * Changes merged onto a commit, with what conflicts left for an agent to resolve.
 *
 * @param commit a child of that commit
 * @param marked the files that got markers, as {@link ConflictMarkers} counts them
 * @param unmarked the other paths in conflict, such as binary files. The changes' side stands there
 */
public record MarkedMerge(String commit, Map<String, Long> marked, List<String> unmarked) {
    public static MarkedMerge of(ChangeSet changes, String onto, Path scratch) {
        Git git = changes.checkout().git();
        Map<String, Blob> committed = Delta.results(Delta.between(git, changes.base(), onto));
        List<FileMerges.Sides> files = changes.deltas().stream()
                .map(change -> new FileMerges.Sides(
                        change.path(),
                        change.before(),
                        committed.getOrDefault(change.path(), change.before()),
                        change.after()))
                .toList();
        FileMerges merges = FileMerges.marking(git, files);
        List<String> unmarked = new ArrayList<>();
        List<Delta> writes = new ArrayList<>();
        for (FileMerges.Sides file : files) {
            if (merges.resultOf(file).isEmpty()) {
                unmarked.add(file.path());
            }
            writes.add(new Delta(file.path(), file.ours(), merges.resultOf(file).orElse(file.theirs())));
        }
        String commit = TemporaryIndex.commitOnto(git, scratch, onto, writes, "Earlier changes, merged");
        unmarked.addAll(Delta.displaced(git, onto, commit, writes));
        return new MarkedMerge(commit, merges.marked(), unmarked);
    }

    public List<String> conflicts() {
        return Stream.concat(marked.keySet().stream(), unmarked.stream())
                .sorted()
                .toList();
    }
}
