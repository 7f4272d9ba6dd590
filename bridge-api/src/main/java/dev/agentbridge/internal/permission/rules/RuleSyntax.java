package dev.agentbridge.internal.permission.rules;

import dev.agentbridge.internal.os.GlobPath;
import dev.agentbridge.internal.os.Platform;
import dev.agentbridge.internal.shell.ShellText;
import dev.agentbridge.internal.shell.Word;
import dev.agentbridge.model.Grant;
import dev.agentbridge.model.Rule;
import dev.agentbridge.model.SafeText;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** What a rule may say, and the rules that say exactly what a request or a grant did. */
public final class RuleSyntax {
    public static final List<String> KINDS = List.of(Grant.COMMAND, Grant.EDIT, Grant.READ, Grant.TOOL, Grant.HOST);

    private static final int LONGEST_TEXT = 4096;
    private static final Pattern HOST = Pattern.compile("(?:\\*\\.)?[a-z0-9][a-z0-9._-]{0,252}");
    private static final Pattern TOOL = Pattern.compile("[\\w.-]+(?:/(?:[\\w.-]+|\\*))?");

    /** As a rule of its own, such a part would run whatever another part prints. */
    private static final Pattern RUNS_ITS_INPUT = Pattern.compile(
            "(?:\\S*/)?(?:(?:(?:ba|da|z|k)?sh|python[\\d.]*|node|perl|ruby|php|jshell|pwsh)(?: -[a-z]?)*|xargs\\b.*)");

    private RuleSyntax() {}

    /** What is wrong with a rule, to follow its name in a sentence. */
    public static Optional<String> problem(Rule rule) {
        String value = rule.pattern().value();
        if (!KINDS.contains(rule.pattern().kind()) || value.isBlank()) {
            return Optional.of("must be command:, edit:, read:, tool: or host:, followed by what it matches");
        }
        if (Stream.of(value, rule.reason().orElse(""))
                .anyMatch(text -> text.length() > LONGEST_TEXT || !SafeText.isPlain(text))) {
            return Optional.of("must be plain text on one line, of at most " + LONGEST_TEXT + " characters");
        }
        return switch (rule.pattern().kind()) {
            case Grant.COMMAND ->
                unless(
                        CommandPattern.parse(value).isPresent(),
                        "must be the words of one simple command, with no pipe, list, $variable or redirection, and with * only as a last word of its own");
            case Grant.HOST ->
                unless(
                        HOST.matcher(host(value)).matches(),
                        "must be a name such as repo.example.org or *.example.org, with no port or path");
            case Grant.TOOL ->
                unless(TOOL.matcher(tool(value)).matches(), "must be a tool's name, server/tool or server/*");
            default ->
                unless(isPath(value), "must be a path without \"..\", in characters that this system and locale allow");
        };
    }

    /** The rules that allow these needs and nothing more. There are none if that cannot be said of every one of them. */
    public static List<Rule> exactly(List<Grant> needs, Place place) {
        List<List<Rule>> each = needs.stream()
                .map(need -> values(need, place).stream()
                        .map(value -> Rule.allow(need.kind() + ":" + value))
                        .toList())
                .toList();
        List<Rule> all = each.stream().flatMap(List::stream).distinct().toList();
        return each.contains(List.of())
                        || all.stream().anyMatch(rule -> problem(rule).isPresent() || hasWildcard(rule.pattern()))
                ? List.of()
                : all;
    }

    static String host(String written) {
        return written.strip().toLowerCase(Locale.ROOT).replaceFirst("\\.$", "");
    }

    /** Claude Code writes an MCP tool as {@code mcp__server__tool}, which is the same tool as {@code server/tool}. */
    static String tool(String written) {
        return written.strip().replaceFirst("^mcp__(.+?)__", "$1/");
    }

    private static List<String> values(Grant need, Place place) {
        return switch (need.kind()) {
            case Grant.COMMAND -> {
                ShellText command = ShellText.of(need.value());
                List<List<Word>> parts = place.effectiveParts(command);
                List<String> written =
                        parts.stream().map(CommandPattern::written).toList();
                boolean runsItsInput = parts.stream()
                        .map(part -> CommandPattern.written(Word.afterAssignments(part)))
                        .anyMatch(RUNS_ITS_INPUT.asMatchPredicate());
                boolean namesWorktree = place.worktree()
                        .filter(own -> written.stream().anyMatch(part -> part.contains(own.toString())))
                        .isPresent();
                yield command.isUnderstood() && !runsItsInput && !namesWorktree ? written : List.of();
            }
            case Grant.EDIT, Grant.READ ->
                RuleSet.pathOf(need, place)
                        .filter(path -> need.value().length() <= LONGEST_TEXT)
                        .map(Platform::real)
                        .map(path -> portable(path, place))
                        .stream()
                        .toList();
            case Grant.TOOL -> List.of(tool(need.value()));
            default -> List.of(need.value());
        };
    }

    /** A path of the task's own is written from the top of the checkout, so that it holds in the next worktree too. */
    private static String portable(Path path, Place place) {
        return place.inCheckout(path)
                .filter(own -> own.startsWith(place.checkout()))
                .map(own -> Platform.relative(place.checkout(), own))
                .map(relative -> relative.isEmpty() || relative.startsWith("~") ? "./" + relative : relative)
                .orElse(path.toString());
    }

    private static boolean isPath(String value) {
        return Platform.OS.canEncode(value)
                && !List.of(Platform.withSlashes(value).split("/", -1)).contains("..")
                && GlobPath.resolve(Path.of(""), value.replace('*', '_')).rest().isEmpty();
    }

    private static boolean hasWildcard(Grant pattern) {
        return pattern.kind().equals(Grant.COMMAND)
                ? CommandPattern.parse(pattern.value()).orElseThrow().isOpen()
                : pattern.value().contains("*");
    }

    private static Optional<String> unless(boolean valid, String problem) {
        return valid ? Optional.empty() : Optional.of(problem);
    }
}
