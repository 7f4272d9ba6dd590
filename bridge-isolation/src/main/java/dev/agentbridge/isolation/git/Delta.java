package dev.agentbridge.isolation.git;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.agentbridge.model.Change;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** One path's change between two states. */
public record Delta(String path, Blob before, Blob after) {

    /** What differs between two commits or trees. Renames are never detected. */
    public static List<Delta> between(Git git, String from, String to) {
        return from.equals(to)
                ? List.of()
                : parse(git.fields(
                        UTF_8,
                        "diff-tree",
                        "-r",
                        "-z",
                        "--raw",
                        "--no-renames",
                        "--no-abbrev",
                        "--ignore-submodules=none",
                        from,
                        to));
    }

    public static List<Delta> parse(List<String> raw) {
        List<Delta> deltas = new ArrayList<>();
        for (int i = 0; i + 1 < raw.size(); i += 2) {
            String[] words = raw.get(i).substring(1).split(" ", -1);
            Blob after = words[4].equals("U") ? new Blob("unmerged", "") : Blob.of(words[1], words[3]);
            deltas.add(new Delta(raw.get(i + 1), Blob.of(words[0], words[2]), after));
        }
        return deltas;
    }

    public static Map<String, Blob> results(List<Delta> deltas) {
        Map<String, Blob> results = new HashMap<>();
        deltas.forEach(delta -> results.put(delta.path, delta.after));
        return results;
    }

    /** The paths that writing some deltas has removed besides, since a file took a directory's place, or the other way round. */
    public static List<String> displaced(Git git, String before, String after, List<Delta> written) {
        Set<String> meant = results(written).keySet();
        return between(git, before, after).stream()
                .map(Delta::path)
                .filter(path -> !meant.contains(path))
                .toList();
    }

    public boolean changesSomething() {
        return !before.equals(after);
    }

    public Change change() {
        return new Change(
                path,
                !before.exists() ? Change.Kind.ADDED : after.exists() ? Change.Kind.MODIFIED : Change.Kind.DELETED);
    }
}
