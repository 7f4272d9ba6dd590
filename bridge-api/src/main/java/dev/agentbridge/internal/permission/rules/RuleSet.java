package dev.agentbridge.internal.permission.rules;

import static java.util.stream.Collectors.toSet;

import dev.agentbridge.internal.os.Links;
import dev.agentbridge.internal.os.Platform;
import dev.agentbridge.internal.shell.ShellText;
import dev.agentbridge.internal.shell.Word;
import dev.agentbridge.model.Grant;
import dev.agentbridge.model.Refusal;
import dev.agentbridge.model.Rule;
import dev.agentbridge.model.RuleVerdict;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;

/**
 * The rules in force for one workspace. A request's <em>needs</em> are what it asks for, in the words of grants. Thread-safe.
 *
 * @param checkout the one that holds the workspace
 */
public record RuleSet(List<RuleEntry> entries, Optional<RepositoryLayout> checkout, Map<String, String> environment) {
    /** No file has a longer one, and following its links would take seconds. */
    private static final int LONGEST_PATH = 4096;

    private static final Pattern HOST_IN_ADDRESS = Pattern.compile("(?:\\w+://)?(?:[^/?#\\\\]*@)?([^/?#:\\\\]+)");

    public List<Rule> rules() {
        return entries.stream().map(RuleEntry::rule).toList();
    }

    /** What a request needs and, since that may not be known exactly, what its description names. Only denies are matched against these. */
    public static List<Grant> subjects(Refusal call, List<Grant> needs) {
        Matcher host = HOST_IN_ADDRESS.matcher(call.target());
        Grant named = call.action().equals(Refusal.NETWORK) && host.lookingAt()
                ? Grant.host(host.group(1))
                : new Grant(call.action(), call.target());
        // The permission is the tool's own name on an agent that has tools for commands and files.
        return Stream.concat(needs.stream(), Stream.of(named, Grant.tool(call.permission())))
                .filter(subject -> !subject.value().isEmpty())
                .distinct()
                .toList();
    }

    /**
     * Decides about a request.
     *
     * @param needs all that it needs, or nothing if that is not known exactly
     * @param granted what the owner has allowed by name, which removes a doubt but never a deny
     */
    public RuleJudgement judge(List<Grant> needs, List<Grant> subjects, Collection<Grant> granted, Place place) {
        Optional<RuleEntry> denying = denying(subjects, place);
        if (denying.isPresent()) {
            Rule rule = denying.get().rule();
            return new RuleJudgement(
                    RuleVerdict.Outcome.DENY,
                    List.of(denying.get()),
                    "the rule \"" + rule + "\" denies it"
                            + rule.reason().map(reason -> ": " + reason).orElse(""));
        }
        Optional<RuleEntry> doubting = doubting(subjects, granted);
        if (doubting.isPresent()) {
            return new RuleJudgement(
                    RuleVerdict.Outcome.ASK,
                    List.of(doubting.get()),
                    "it may be another wording of what the rule \""
                            + doubting.get().rule() + "\" denies");
        }
        return needs.isEmpty()
                ? RuleJudgement.open("the agent did not say exactly what it needs")
                : allowing(needs, place);
    }

    /** Decides about a request that the owner typed, whose path may start with {@code ~}. */
    public RuleJudgement check(Grant typed, Place place) {
        boolean isPath = typed.kind().equals(Grant.EDIT) || typed.kind().equals(Grant.READ);
        List<Grant> needs = List.of(
                isPath && Platform.withSlashes(typed.value()).startsWith("~/")
                        ? new Grant(
                                typed.kind(),
                                Platform.home(environment) + typed.value().substring(1))
                        : typed);
        return judge(needs, needs, List.of(), place);
    }

    public Optional<RuleEntry> denying(List<Grant> subjects, Place place) {
        return subjects.stream()
                .flatMap(subject -> {
                    List<List<Word>> parts = parts(subject);
                    return of(true, subject.kind())
                            .filter(entry -> subject.kind().equals(Grant.COMMAND)
                                    ? parts.stream().anyMatch(command(entry)::catches)
                                    : covers(entry, subject, place));
                })
                .findFirst();
    }

    /** The absolute paths, with no wildcard, that the allows or the denies of one kind name. No allow opens a checkout of the repository so. */
    public List<Path> fixedPaths(boolean denied, String kind) {
        return of(denied, kind)
                .flatMap(this::paths)
                .filter(path -> path.fixed().isAbsolute() && path.wild().isEmpty())
                .map(PathPattern::fixed)
                .filter(path -> denied
                        || checkout.filter(own -> own.repository().startsWith(path)
                                        || own.siblingAround(path).isPresent())
                                .isEmpty())
                .toList();
    }

    /** Whether a deny of this kind could cover the directory, or anything in it. */
    public boolean mayDenyWithin(Path directory, String kind) {
        return of(true, kind)
                .flatMap(this::paths)
                .map(PathPattern::fixed)
                .anyMatch(start ->
                        start.isAbsolute() && Platform.overlap(Platform.real(start), Platform.real(directory)));
    }

    static Optional<Path> pathOf(Grant need, Place place) {
        try {
            return Optional.of(need.value()).filter(text -> !text.isEmpty()).map(place.directory()::resolve);
        } catch (InvalidPathException noPath) {
            return Optional.empty();
        }
    }

    private Optional<RuleEntry> doubting(List<Grant> subjects, Collection<Grant> granted) {
        Set<List<Word>> cleared =
                granted.stream().flatMap(grant -> parts(grant).stream()).collect(toSet());
        List<List<Word>> parts = subjects.stream()
                .filter(subject -> !granted.contains(subject))
                .flatMap(RuleSet::possibleParts)
                .filter(part -> !cleared.contains(part))
                .toList();
        return of(true, Grant.COMMAND)
                .filter(entry ->
                        command(entry).mayBeAssignedIn(parts) && parts.stream().anyMatch(command(entry)::mayHideIn))
                .findFirst();
    }

    private RuleJudgement allowing(List<Grant> needs, Place place) {
        Map<RuleEntry, CommandPattern> commands = new LinkedHashMap<>();
        of(false, Grant.COMMAND).forEach(entry -> commands.put(entry, command(entry)));
        Set<RuleEntry> used = new LinkedHashSet<>();
        for (Grant need : needs) {
            if (!need.kind().equals(Grant.COMMAND)) {
                Optional<RuleEntry> found = of(false, need.kind())
                        .filter(entry -> covers(entry, need, place))
                        .findFirst();
                if (found.isEmpty()) {
                    return RuleJudgement.open("no rule allows " + need);
                }
                used.add(found.get());
                continue;
            }
            ShellText command = ShellText.of(need.value());
            if (!command.isUnderstood()) {
                return RuleJudgement.open(
                        "no allow matches a command with a redirection, a substitution, a variable's value, a subshell or other syntax beyond pipes and lists");
            }
            for (List<Word> part : place.effectiveParts(command)) {
                Optional<RuleEntry> found = commands.entrySet().stream()
                        .filter(rule -> rule.getValue().allows(part))
                        .map(Map.Entry::getKey)
                        .findFirst();
                if (found.isEmpty()) {
                    return RuleJudgement.open("no rule allows command:" + CommandPattern.written(part));
                }
                used.add(found.get());
            }
        }
        return new RuleJudgement(RuleVerdict.Outcome.ALLOW, List.copyOf(used), "a rule allows every part of it");
    }

    private boolean covers(RuleEntry entry, Grant need, Place place) {
        String pattern = entry.rule().pattern().value();
        return switch (need.kind()) {
            case Grant.HOST ->
                pattern.strip().startsWith("*.")
                        ? RuleSyntax.host(need.value())
                                .endsWith(RuleSyntax.host(pattern).substring(1))
                        : RuleSyntax.host(need.value()).equals(RuleSyntax.host(pattern));
            case Grant.TOOL ->
                Stream.of(
                                RuleSyntax.tool(need.value()),
                                RuleSyntax.tool(need.value()).replaceFirst("/.*", "/*"))
                        .anyMatch(RuleSyntax.tool(pattern)::equals);
            default ->
                pathOf(need, place)
                        .filter(path -> paths(entry).anyMatch(named -> coversPath(entry, named, path, place)))
                        .isPresent();
        };
    }

    /** An allow counts only where the path really leads, and a deny also for the name that was used. */
    private boolean coversPath(RuleEntry entry, PathPattern pattern, Path written, Place place) {
        Predicate<Path> covered = path -> Stream.concat(
                        place.inCheckout(path).stream(),
                        Stream.of(path)
                                .filter(actual ->
                                        entry.rule().isDeny() || pattern.fixed().isAbsolute()))
                .anyMatch(candidate -> pattern.covers(
                        candidate, place.baseFor(entry.base()), entry.rule().isDeny()));
        if (written.toString().length() > LONGEST_PATH) {
            return entry.rule().isDeny();
        }
        Path real = Platform.real(written);
        if (entry.rule().isDeny()) {
            return covered.test(real) || covered.test(written.normalize());
        }
        // Agents differ on where ".." leads after a link, and a write to a broken link creates a file that could be
        // anywhere.
        return real.equals(Platform.real(written.normalize()))
                && Stream.iterate(real, Objects::nonNull, Path::getParent).noneMatch(Links::isLink)
                && StreamSupport.stream(real.spliterator(), false)
                        .map(Path::toString)
                        .allMatch(Platform.OS::canName)
                && covered.test(real);
    }

    private Stream<RuleEntry> of(boolean denies, String kind) {
        return entries.stream()
                .filter(entry -> entry.rule().isDeny() == denies
                        && entry.rule().pattern().kind().equals(kind));
    }

    /** An absolute path in another worktree of the repository also stands for its counterpart in this one. */
    private Stream<PathPattern> paths(RuleEntry entry) {
        PathPattern written = PathPattern.parse(entry.rule().pattern().value(), environment);
        boolean isDeny = entry.rule().isDeny();
        Path start = isDeny ? Platform.real(written.fixed()) : written.fixed();
        Optional<PathPattern> here = checkout.filter(own -> written.fixed().isAbsolute())
                .flatMap(own -> own.siblingAround(start)
                        .filter(other -> isDeny || (own.isConfirmed() && other.isConfirmed()))
                        .map(other -> new PathPattern(own.counterpart(other, start), written.wild())));
        return Stream.concat(Stream.of(written), here.stream()).distinct();
    }

    private static CommandPattern command(RuleEntry entry) {
        return CommandPattern.parse(entry.rule().pattern().value()).orElseThrow();
    }

    private static List<List<Word>> parts(Grant subject) {
        return subject.kind().equals(Grant.COMMAND)
                ? ShellText.of(subject.value()).parts()
                : List.of();
    }

    private static Stream<List<Word>> possibleParts(Grant subject) {
        if (!subject.kind().equals(Grant.COMMAND)) {
            return Stream.of();
        }
        ShellText command = ShellText.of(subject.value());
        // Where the syntax is not understood, quoting proves nothing, so the bare words are looked at too. So they are
        // where a variable is set, since a program may run its value, as git does that of PAGER.
        boolean isPlain = command.isUnderstood()
                && command.parts().stream().map(Word::assignments).allMatch(List::isEmpty);
        return Stream.concat(
                command.parts().stream(),
                isPlain
                        ? Stream.of()
                        : Stream.of("['\"<>$]", "['\"<>$=]")
                                .flatMap(marks ->
                                        ShellText.of(subject.value().replaceAll(marks, " ")).parts().stream()));
    }
}
