package dev.agentbridge.agents.internal;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import dev.agentbridge.spi.RunContext;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;

/** The repository around an agent's directory, as far as its files show it. */
public final class RepositoryFiles {
    private static final int LONGEST_INSTRUCTIONS = 64 * 1024;

    private RepositoryFiles() {}

    /** The nearest directory with a {@code .git}, or else the directory itself. An empty one, such as codex's sandbox leaves in {@code /tmp}, does not count. */
    public static Path root(Path directory) {
        return Stream.iterate(directory, Objects::nonNull, Path::getParent)
                .filter(folder -> Files.isRegularFile(folder.resolve(".git"))
                        || Files.exists(folder.resolve(".git/HEAD"), NOFOLLOW_LINKS))
                .findFirst()
                .orElse(directory);
    }

    /** The directories from the root down to this one. */
    public static List<Path> foldersDownTo(Path directory) {
        Path root = root(directory);
        List<Path> folders = new ArrayList<>(
                Stream.iterate(directory, folder -> folder != null && folder.startsWith(root), Path::getParent)
                        .toList());
        Collections.reverse(folders);
        return folders;
    }

    /** The prompt, followed by each {@code AGENTS.md} that applies and each file of the other names, for a CLI that will not read them itself. */
    public static String promptWithInstructions(RunContext run, String... otherNames) {
        List<String> names =
                Stream.concat(Stream.of("AGENTS.md"), Stream.of(otherNames)).toList();
        return promptWithFiles(
                run,
                foldersDownTo(run.directory()).stream()
                        .flatMap(folder -> names.stream().map(folder::resolve))
                        .toList());
    }

    /** The prompt, followed by those of the files that lie in the repository. */
    public static String promptWithFiles(RunContext run, List<Path> files) {
        StringBuilder prompt = new StringBuilder(run.prompt());
        Path root = root(run.directory());
        Set<Path> included = new HashSet<>();
        for (Path file : files) {
            try {
                // A link could hand any of the owner's files to the model.
                if (Files.isRegularFile(file)
                        && file.toRealPath().startsWith(root.toRealPath())
                        && included.add(file.toRealPath())) {
                    prompt.append("\n# The repository's instructions (")
                            .append(root.relativize(file))
                            .append(")\n\n")
                            .append(readInstructions(file, run))
                            .append('\n');
                }
            } catch (IOException e) {
                run.warn(root.relativize(file) + " could not be read, and did not reach the agent: " + e.getMessage());
            }
        }
        return prompt.toString();
    }

    private static String readInstructions(Path file, RunContext run) throws IOException {
        try (InputStream in = Files.newInputStream(file)) {
            String text = new String(in.readNBytes(LONGEST_INSTRUCTIONS), UTF_8)
                    .replace("\uFEFF", "")
                    .strip();
            if (in.read() >= 0) {
                run.warn("only the first 64 KiB of " + file.getFileName() + " reached the agent");
            }
            return text;
        }
    }
}
