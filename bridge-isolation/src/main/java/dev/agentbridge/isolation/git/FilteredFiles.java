package dev.agentbridge.isolation.git;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import dev.agentbridge.internal.os.Platform;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Stands in for the owner's filters in a sandbox, which has neither their programs nor their keys. Git would there restore a file as
 * it is stored, encrypted perhaps, and that would be applied over the owner's. So each such blob is replaced by the file's content.
 */
final class FilteredFiles {
    /** The refs by which git reads one object in place of another. */
    static final String REPLACEMENTS = "refs/replace";

    private FilteredFiles() {}

    /**
     * @param git in a sandbox's copy of a repository that no box has used yet, and on its work tree
     * @param filters the names of the owner's filters, apart from LFS, which runs in a box
     */
    static void replaceBlobs(Git git, Set<String> filters) {
        List<String> patterns = filters.stream()
                .filter(name -> name.matches("[\\w-]+"))
                .map(name -> ":(attr:filter=" + name + ")")
                .toList();
        if (patterns.isEmpty()) {
            return;
        }
        String[] list = Stream.concat(Stream.of("ls-files", "-z", "--stage", "--"), patterns.stream())
                .toArray(String[]::new);
        Map<String, String> pathByBlob = new LinkedHashMap<>();
        for (String entry : git.with("GIT_LITERAL_PATHSPECS", "0").fields(UTF_8, list)) {
            String path = entry.substring(entry.indexOf('\t') + 1);
            Path file = git.directory().resolve(path);
            // A link could lead to a file that the box must not see.
            if (Files.isRegularFile(file) && Platform.real(file).equals(file)) {
                pathByBlob.put(entry.split(" ", 3)[1], path);
            }
        }
        String paths = pathByBlob.values().stream()
                .map(path -> PrivateRepository.quoted(path) + "\n")
                .collect(joining());
        Iterator<String> contents = git.text(
                        paths.getBytes(UTF_8), "hash-object", "-w", "--no-filters", "--stdin-paths")
                .lines()
                .iterator();
        List<String> updates = new ArrayList<>();
        for (String stored : pathByBlob.keySet()) {
            String content = contents.next();
            // Git would follow one replacement to the next.
            if (!pathByBlob.containsKey(content)) {
                updates.add("update " + REPLACEMENTS + "/" + stored + "\0" + content + "\0");
            }
        }
        git.runWithInput(updates, UTF_8, "update-ref", "-z", "--stdin");
    }
}
