package dev.agentbridge.agents.claude;

import dev.agentbridge.agents.internal.AgentFiles;
import dev.agentbridge.agents.internal.RepositoryFiles;
import dev.agentbridge.spi.RunContext;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Adds the repository's instruction files to the prompt. The flag that stops Claude Code from loading a repository's
 * hooks also stops it from reading these files.
 */
final class InstructionFiles {
    private static final List<String> MEMORY_FILES = List.of("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md");
    private static final Pattern CODE = Pattern.compile("(?s)```.*?```|`[^`\n]*`");
    private static final Pattern IMPORT = Pattern.compile("(?<!\\S)@([^\\s#]+)");
    private static final Pattern MARKDOWN = Pattern.compile("(?i)\\.(?:md[cx]?|markdown)$");
    private static final int MOST_FILES = 100;
    private static final int DEEPEST_IMPORT = 4;
    private static final int DEEPEST_RULE = 8;
    private static final int MOST_RULE_ENTRIES = 10_000;
    private static final int BYTES_SEARCHED_FOR_IMPORTS = 64 * 1024;

    private final RunContext run;
    private final Path root;
    private final Map<Path, Path> filesByRealPath = new LinkedHashMap<>();
    private boolean tooMany;

    private InstructionFiles(RunContext run) {
        this.run = run;
        this.root = RepositoryFiles.root(run.directory());
    }

    /** The prompt, followed by each instruction file that Claude Code will not read itself. */
    static String prompt(RunContext run) {
        InstructionFiles found = new InstructionFiles(run);
        List<Path> files = found.unreadByClaude();
        if (found.tooMany && !run.profile().trustsRepository()) {
            run.warn("only the first " + MOST_FILES + " instruction files reached the agent");
        }
        return RepositoryFiles.promptWithFiles(run, files);
    }

    private List<Path> unreadByClaude() {
        List<Path> folders = RepositoryFiles.foldersDownTo(run.directory());
        List<Path> agentsFiles =
                folders.stream().map(folder -> folder.resolve("AGENTS.md")).toList();
        boolean trusted = run.profile().trustsRepository();
        if (!trusted) {
            agentsFiles.forEach(file -> add(file, 0));
        }
        boolean hasMemoryFile = false;
        for (Path folder : folders) {
            for (String name : MEMORY_FILES) {
                hasMemoryFile |= Files.isRegularFile(folder.resolve(name));
                add(folder.resolve(name), 0);
            }
            rules(folder.resolve(".claude/rules")).forEach(rule -> add(rule, 0));
        }
        if (!trusted) {
            return List.copyOf(filesByRealPath.values());
        }
        // Claude Code reads a trusted repository's own files, and AGENTS.md too where there is no CLAUDE.md.
        return hasMemoryFile
                ? agentsFiles.stream()
                        .filter(file -> realPathInRepository(file)
                                .filter(real -> isMarkdown(real) && !filesByRealPath.containsKey(real))
                                .isPresent())
                        .toList()
                : List.of();
    }

    private void add(Path file, int depth) {
        Optional<Path> real = realPathInRepository(file).filter(Files::isRegularFile);
        if (real.isEmpty() || filesByRealPath.containsKey(real.get())) {
            return;
        }
        // A file such as ".env" is left for the agent to read, so that the owner's deny rules apply to it.
        if (!isMarkdown(real.get())) {
            if (depth == 0 && !run.profile().trustsRepository()) {
                run.warn(root.relativize(file) + " links to a file that is not Markdown, and did not reach the agent");
            }
            return;
        }
        if (filesByRealPath.size() == MOST_FILES) {
            tooMany = true;
            return;
        }
        filesByRealPath.put(real.get(), file);
        if (depth < DEEPEST_IMPORT) {
            imports(file).forEach(imported -> add(imported, depth + 1));
        }
    }

    private static boolean isMarkdown(Path file) {
        return MARKDOWN.matcher(file.toString()).find();
    }

    /** The real path of a file, if that lies in the repository. */
    private Optional<Path> realPathInRepository(Path file) {
        try {
            Path realRoot = root.toRealPath();
            return Optional.of(file.toRealPath()).filter(real -> real.startsWith(realRoot));
        } catch (IOException missing) {
            return Optional.empty();
        }
    }

    private List<Path> rules(Path folder) {
        if (realPathInRepository(folder).isEmpty()) {
            return List.of();
        }
        // With the ".", the walk enters the folder even if it is a link, but follows no link below it.
        try (Stream<Path> entries = Files.walk(folder.resolve("."), DEEPEST_RULE)) {
            return entries.limit(MOST_RULE_ENTRIES)
                    .filter(entry -> entry.toString().endsWith(".md"))
                    .map(Path::normalize)
                    .sorted()
                    .toList();
        } catch (IOException | UncheckedIOException e) {
            run.warn(root.relativize(folder) + " could not be read, and did not reach the agent: " + e.getMessage());
            return List.of();
        }
    }

    private static List<Path> imports(Path file) {
        String text;
        try {
            text = AgentFiles.readStart(file, BYTES_SEARCHED_FOR_IMPORTS);
        } catch (IOException reportedWhenTheFileIsQuoted) {
            return List.of();
        }
        List<Path> imported = new ArrayList<>();
        Matcher names = IMPORT.matcher(CODE.matcher(text).replaceAll(" "));
        while (names.find()) {
            try {
                imported.add(file.resolveSibling(names.group(1)).normalize());
            } catch (InvalidPathException notAPath) {
                // An "@" in prose imports nothing.
            }
        }
        return imported;
    }
}
