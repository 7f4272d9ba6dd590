package dev.agentbridge.isolation.git;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import dev.agentbridge.internal.os.Disk;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Renames that change only the case of a name. Where the file system ignores case, git does not see them, and both names lead to
 * one file. Immutable.
 *
 * @param oldByNew each new path with the one that it replaces
 */
public record CaseChanges(Map<String, String> oldByNew, Set<String> bothNames) {
    /** Those among some changes: a path that is written, with one that is deleted. */
    public static CaseChanges among(List<Delta> deltas) {
        return pairing(
                deltas.stream()
                        .filter(delta -> !delta.after().exists())
                        .map(Delta::path)
                        .toList(),
                deltas.stream()
                        .filter(delta -> delta.after().exists())
                        .map(Delta::path)
                        .toList());
    }

    /** Brings an index up to the spelling of its work tree's files. */
    static void record(Git index) {
        if (!index.query("config", "--type=bool", "core.ignoreCase").equals(Optional.of("true"))) {
            return;
        }
        Git exact = index.withSetting("core.ignoreCase=false");
        List<String> tracked = exact.fields(UTF_8, "ls-files", "-z");
        Set<String> folders = tracked.stream().flatMap(CaseChanges::foldersOf).collect(toSet());
        Map<String, String> renamed = new HashMap<>(
                pairing(tracked, exact.fields(UTF_8, "ls-files", "-z", "--others", "--exclude-standard")).oldByNew);
        // If the repository has both Src/ and src/, they share one folder here, which renames nothing.
        renamed.entrySet()
                .removeIf(rename -> foldersOf(rename.getKey())
                        .anyMatch(folder ->
                                folders.contains(folder) && !rename.getValue().startsWith(folder)));
        // The setting can be true on a disk where case counts, and both names may then be there.
        List<String> gone = renamed.values().stream()
                .filter(old -> !isListed(index.directory(), old))
                .toList();
        exact.runWithInput(gone, UTF_8, "update-index", "--force-remove", "-z", "--stdin");
        exact.runWithInput(renamed.keySet(), UTF_8, "update-index", "--add", "-z", "--stdin");
    }

    /** The other spellings of each of these paths that are among them too. */
    public static Function<String, List<String>> otherSpellingsAmong(List<String> paths) {
        Map<String, List<String>> spellings = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
        paths.forEach(path ->
                spellings.computeIfAbsent(path, first -> new ArrayList<>()).add(path));
        return path -> requireNonNull(spellings.get(path)).stream()
                .filter(other -> !other.equals(path))
                .toList();
    }

    /** Whether a path is one name of a rename, and leads to a file only because that file has the other name. */
    public boolean isOnlyAnAlias(Path top, String path) {
        return bothNames.contains(path)
                && Files.isRegularFile(top.resolve(path), NOFOLLOW_LINKS)
                && !isListed(top, path);
    }

    public Stream<String> oldPathsInRenamedFolders() {
        return oldByNew.entrySet().stream()
                .filter(rename -> !foldersOf(rename.getKey()).allMatch(rename.getValue()::startsWith))
                .map(Map.Entry::getValue);
    }

    /** The folders of the new names, each with a slash at its end. */
    public Stream<String> folders() {
        return oldByNew.keySet().stream().flatMap(CaseChanges::foldersOf);
    }

    /** Whether a path is there in exactly this spelling. */
    public static boolean isListed(Path top, String path) {
        Path folder = top;
        for (String name : path.replaceFirst("/$", "").split("/", -1)) {
            if (!Files.isDirectory(folder) || !Disk.names(folder).contains(name)) {
                return false;
            }
            folder = folder.resolve(name);
        }
        return true;
    }

    private static CaseChanges pairing(List<String> oldPaths, List<String> newPaths) {
        Map<String, String> anyCase = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
        newPaths.forEach(path -> anyCase.put(path, path));
        Map<String, String> oldByNew = new HashMap<>();
        for (String old : oldPaths) {
            Optional.ofNullable(anyCase.get(old)).ifPresent(path -> oldByNew.put(path, old));
        }
        return new CaseChanges(
                oldByNew,
                Stream.concat(oldByNew.keySet().stream(), oldByNew.values().stream())
                        .collect(toSet()));
    }

    private static Stream<String> foldersOf(String path) {
        return IntStream.range(0, path.length())
                .filter(i -> path.charAt(i) == '/')
                .mapToObj(i -> path.substring(0, i + 1));
    }
}
