package dev.agentbridge.isolation;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import dev.agentbridge.internal.os.GlobPath;
import dev.agentbridge.internal.os.Platform;
import dev.agentbridge.model.BridgeException;
import java.nio.file.Files;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.eclipse.jgit.ignore.FastIgnoreRule;

/** A set of paths given as files, directories and globs, relative to the workspace. Immutable. */
final class PathScope {
    /** Names of files and folders that can make CI, an agent or git run something. They are protected at any depth. */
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
            ".cursor");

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

    private record Rule(Set<String> spelledOut, Predicate<String> covers) {}

    private final List<Rule> rules;

    private PathScope(List<Rule> rules) {
        this.rules = rules;
    }

    static PathScope of(Checkout checkout, List<String> patterns) {
        return new PathScope(
                patterns.stream().map(pattern -> rule(checkout, pattern)).toList());
    }

    /** This scope and exactly these paths, from the repository's root. A protected one among them is still not owned. */
    PathScope withFiles(Set<String> paths) {
        return new PathScope(Stream.concat(rules.stream(), Stream.of(new Rule(Set.of(), paths::contains)))
                .toList());
    }

    static boolean isGlob(String pattern) {
        return pattern.chars().anyMatch(c -> "*?[".indexOf(c) >= 0);
    }

    boolean isEmpty() {
        return rules.isEmpty();
    }

    boolean covers(String path) {
        return rules.stream().anyMatch(rule -> rule.covers().test(path));
    }

    /** Like {@link #covers}, but a protected path is owned only by a rule that spells its protected names out. */
    boolean owns(String path) {
        List<String> names = names(path);
        List<String> guarded = IntStream.range(0, names.size())
                .filter(i -> PROTECTED.contains(names.get(i))
                        || (FORGES.contains(names.get(i))
                                && i + 1 < names.size()
                                && PROTECTED_IN_A_FORGE.contains(names.get(i + 1))))
                .limit(1)
                .mapToObj(names::get)
                .toList();
        return rules.stream()
                .anyMatch(rule ->
                        rule.spelledOut().containsAll(guarded) && rule.covers().test(path));
    }

    private static Rule rule(Checkout checkout, String typed) {
        String pattern = Platform.withSlashes(checkout.top().getFileSystem(), typed);
        GlobPath written = GlobPath.resolve(checkout.workspace(), pattern);
        GlobPath absolute = written.start().startsWith(checkout.top()) ? written : written.real();
        if (!absolute.start().startsWith(checkout.top())) {
            throw new BridgeException(
                    BridgeException.Code.INVALID_REQUEST,
                    "the path " + typed + " is outside the repository " + checkout.top() + "; name one inside it");
        }
        String path = absolute.from(checkout.top());
        Predicate<String> literal = other -> path.isEmpty() || other.equals(path) || other.startsWith(path + "/");
        Set<String> spelledOut = Set.copyOf(names(pattern));
        if (!isGlob(pattern) || (absolute.rest().isEmpty() && Files.exists(absolute.start(), NOFOLLOW_LINKS))) {
            return new Rule(spelledOut, literal);
        }
        // The workspace's own name is never part of the glob. As in .gitignore, a glob with no slash matches at any
        // depth.
        String base = path.startsWith(checkout.prefix()) ? checkout.prefix() : "";
        FastIgnoreRule glob = new FastIgnoreRule((pattern.contains("/") ? "/" : "**/") + path.substring(base.length()));
        return new Rule(
                spelledOut,
                literal.or(other -> other.startsWith(base) && glob.isMatch(other.substring(base.length()), false)));
    }

    private static List<String> names(String path) {
        return List.of(path.toLowerCase(Locale.ROOT).split("/", -1));
    }
}
