package dev.agentbridge.isolation.diff;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.util.stream.Collectors.joining;

import dev.agentbridge.internal.os.GlobPath;
import dev.agentbridge.internal.os.Platform;
import dev.agentbridge.isolation.git.Checkout;
import dev.agentbridge.model.BridgeException;
import java.nio.file.Files;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.eclipse.jgit.ignore.FastIgnoreRule;

/** A set of paths given as files, directories and globs, relative to the workspace. Immutable. */
public final class PathScope {
    private record Rule(Set<String> spelledOut, Predicate<String> covers, boolean excludes) {
        Rule(Set<String> spelledOut, Predicate<String> covers) {
            this(spelledOut, covers, false);
        }
    }

    private final List<Rule> rules;

    private final ProtectedPaths protectedPaths;

    private PathScope(List<Rule> rules, ProtectedPaths protectedPaths) {
        this.protectedPaths = protectedPaths;
        this.rules = rules;
    }

    public static PathScope of(Checkout checkout, List<String> patterns) {
        return among(checkout, patterns, Set.of());
    }

    /** Like {@link #of}, but the name of a changed file or of its folder, such as {@code app/[id].tsx}, is not read as a glob. */
    static PathScope among(Checkout checkout, List<String> patterns, Set<String> changed) {
        return new PathScope(
                patterns.stream()
                        .map(pattern -> rule(checkout, pattern, changed))
                        .toList(),
                ProtectedPaths.BY_NAME);
    }

    /**
     * Like {@link #of}, for what a task owns, which takes a look at the repository's hooks and settings. As in {@code .gitignore}, a
     * pattern that starts with {@code !} excludes, and the last one that matches decides. Exclusions alone are from the whole workspace.
     */
    public static PathScope owned(Checkout checkout, List<String> patterns) {
        boolean onlyExcludes = !patterns.isEmpty() && patterns.stream().allMatch(pattern -> pattern.startsWith("!"));
        List<Rule> rules = Stream.concat(onlyExcludes ? Stream.of(".") : Stream.empty(), patterns.stream())
                .map(pattern -> pattern.startsWith("!")
                        ? new Rule(
                                Set.of(),
                                rule(checkout, pattern.substring(1), Set.of()).covers(),
                                true)
                        : rule(checkout, pattern, Set.of()))
                .toList();
        return new PathScope(rules, ProtectedPaths.of(checkout));
    }

    /** This scope and exactly these paths, from the repository's root. A protected one among them is still not owned. */
    public PathScope withFiles(Set<String> paths) {
        return new PathScope(
                Stream.concat(rules.stream(), Stream.of(new Rule(Set.of(), paths::contains)))
                        .toList(),
                protectedPaths);
    }

    static boolean isGlob(String pattern) {
        return pattern.chars().anyMatch(c -> "*?[".indexOf(c) >= 0);
    }

    public boolean isEmpty() {
        return rules.isEmpty();
    }

    boolean covers(String path) {
        return rules.stream().anyMatch(rule -> rule.covers().test(path));
    }

    /** Like {@link #covers}, but a protected path is owned only by a rule that spells its protected names out. */
    public boolean owns(String path) {
        List<String> guarded = protectedPaths.nameToSpell(path).stream().toList();
        return rules.stream()
                .filter(rule -> (rule.excludes() || rule.spelledOut().containsAll(guarded))
                        && rule.covers().test(path))
                .reduce((earlier, later) -> later)
                .filter(rule -> !rule.excludes())
                .isPresent();
    }

    private static Rule rule(Checkout checkout, String typed, Set<String> changed) {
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
        if (!isGlob(pattern)
                || changed.stream().anyMatch(literal)
                || (absolute.rest().isEmpty() && Files.exists(absolute.start(), NOFOLLOW_LINKS))) {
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

    static List<String> names(String path) {
        return List.of(path.toLowerCase(Locale.ROOT).split("/", -1));
    }

    /** The first few paths, each cut short, for a message. */
    public static String summarize(List<String> paths) {
        return paths.stream()
                        .limit(5)
                        .map(path -> path.length() > 120 ? path.substring(0, 120) + "..." : path)
                        .collect(joining(", "))
                + (paths.size() > 5 ? " and " + (paths.size() - 5) + " more" : "");
    }
}
