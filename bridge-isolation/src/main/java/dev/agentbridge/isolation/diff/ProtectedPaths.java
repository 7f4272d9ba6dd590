package dev.agentbridge.isolation.diff;

import static java.util.stream.Collectors.toSet;

import dev.agentbridge.internal.os.Disk;
import dev.agentbridge.internal.os.Platform;
import dev.agentbridge.isolation.git.Checkout;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * The paths whose content runs without anybody asking for it, and which a task therefore owns only by name. Immutable.
 *
 * @param runByGit those that this repository's git runs, from its top and in lower case
 */
record ProtectedPaths(Set<String> runByGit) {
    /** Only the names that are protected in every repository. */
    static final ProtectedPaths BY_NAME = new ProtectedPaths(Set.of());

    /** Names of files and folders that can make CI, an agent, an editor, a shell or git run something. They are protected at any depth. */
    private static final Set<String> PROTECTED = Set.of(
            ".gitmodules",
            ".gitattributes",
            ".lfsconfig",
            ".worktreeinclude",
            ".gitlab-ci.yml",
            ".gitlab",
            ".circleci",
            ".buildkite",
            ".travis.yml",
            ".woodpecker",
            ".woodpecker.yml",
            ".drone.yml",
            ".ci",
            "jenkinsfile",
            "azure-pipelines.yml",
            "bitbucket-pipelines.yml",
            "agents.md",
            "agents.override.md",
            "claude.md",
            "claude.local.md",
            "gemini.md",
            "qwen.md",
            "opencode.json",
            "opencode.jsonc",
            ".mcp.json",
            ".cursorrules",
            ".codex",
            ".claude",
            ".opencode",
            ".agents",
            ".agent",
            ".gemini",
            ".qwen",
            ".copilot",
            ".antigravity",
            ".cursor",
            ".windsurf",
            ".vscode",
            ".idea",
            ".run",
            ".zed",
            ".helix",
            ".devcontainer",
            ".devcontainer.json",
            ".gitpod.yml",
            ".exrc",
            ".vimrc",
            ".nvimrc",
            ".nvim.lua",
            ".lazy.lua",
            ".dir-locals.el",
            ".externaltoolbuilders",
            ".envrc",
            ".autoenv",
            ".autoenv.zsh",
            ".rvmrc",
            ".mise",
            ".husky",
            ".githooks",
            ".lefthook",
            ".overcommit.yml");

    /** The same for names that have several spellings. */
    private static final Pattern PROTECTED_FORMS = Pattern.compile(
            ".*\\.code-workspace|\\.?mise(\\.\\w+)*\\.toml|\\.?lefthook(-local)?\\.(ya?ml|toml|json)|\\.pre-commit-config\\.ya?ml"
                    + "|\\.(huskyrc|lintstagedrc|simple-git-hooks)(\\.\\w+)?|(lint-staged|husky)\\.config\\.\\w+");

    private static final Set<String> FORGES = Set.of(".github", ".gitea", ".forgejo");
    private static final Set<String> PROTECTED_IN_A_FORGE = Set.of(
            "workflows",
            "actions",
            "agents",
            "instructions",
            "copilot-instructions.md",
            "copilot",
            "hooks",
            "extensions",
            "skills",
            "mcp.json",
            "lsp.json");

    private static final String SETTINGS_THAT_RUN =
            "^(core\\.(fsmonitor|editor|pager|sshcommand|askpass)|sequence\\.editor"
                    + "|filter\\..*\\.(clean|smudge|process)|diff\\.(external|.*\\.(textconv|command))|merge\\..*\\.driver"
                    + "|gpg\\.(.*\\.)?program|credential\\.(.*\\.)?helper|include(if\\..*)?\\.path)$";
    private static final Pattern WORD = Pattern.compile("\"([^\"$`]+)\"|'([^']+)'|[^\\s\"'`$;&|<>()=!]+");

    /** The name, in lower case, that an owned path has to spell out to cover this path; empty if it is not protected. */
    Optional<String> nameToSpell(String path) {
        List<String> names = PathScope.names(path);
        return IntStream.range(0, names.size())
                .filter(i -> PROTECTED.contains(names.get(i))
                        || PROTECTED_FORMS.matcher(names.get(i)).matches()
                        || (FORGES.contains(names.get(i))
                                && i + 1 < names.size()
                                && PROTECTED_IN_A_FORGE.contains(names.get(i + 1)))
                        || runByGit.contains(String.join("/", names.subList(0, i + 1))))
                .mapToObj(names::get)
                .findFirst();
    }

    /** Adds the hooks that lie in the checkout or are linked to from their folder, and the files that git's settings run or include. */
    static ProtectedPaths of(Checkout checkout) {
        Path hooks = checkout.hooksDirectory();
        Stream<Path> eachHook =
                Files.isDirectory(hooks) ? Disk.names(hooks).stream().map(hooks::resolve) : Stream.empty();
        Stream<Path> named = checkout.git().settings(SETTINGS_THAT_RUN).stream()
                .flatMap(setting -> filesIn(checkout, setting.getKey(), setting.getValue()));
        return new ProtectedPaths(Stream.of(Stream.of(hooks), eachHook, named)
                .flatMap(paths -> paths)
                .flatMap(path -> Stream.of(path.normalize(), Platform.real(path)))
                .filter(path -> path.startsWith(checkout.top()) && !path.equals(checkout.top()))
                .map(path -> Platform.relative(checkout.top(), path).toLowerCase(Locale.ROOT))
                .collect(toSet()));
    }

    /** Any word of a command may be a script, also one that follows an expansion such as {@code $(pwd)}. */
    private static Stream<Path> filesIn(Checkout checkout, String key, String value) {
        if (key.startsWith("include")) {
            return Stream.of(resolve(checkout.commonDirectory(), value));
        }
        return WORD.matcher(value)
                .results()
                .map(word -> word.group().replaceAll("^[\"']|[\"']$", ""))
                .flatMap(word -> Stream.of(word, word.replaceFirst("^(?:PWD|GIT_WORK_TREE|\\{\\w+})?/", "")))
                .map(word -> resolve(checkout.top(), word))
                .filter(Files::isRegularFile);
    }

    private static Path resolve(Path directory, String name) {
        try {
            return directory.resolve(name);
        } catch (InvalidPathException noFileName) {
            return directory;
        }
    }
}
