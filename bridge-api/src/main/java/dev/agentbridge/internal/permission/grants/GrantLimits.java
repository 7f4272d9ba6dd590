package dev.agentbridge.internal.permission.grants;

import static java.util.stream.Collectors.joining;

import dev.agentbridge.internal.agent.Agent;
import dev.agentbridge.internal.config.Limits;
import dev.agentbridge.internal.os.Platform;
import dev.agentbridge.internal.permission.rules.RuleSet;
import dev.agentbridge.internal.record.TaskRecord;
import dev.agentbridge.internal.sandbox.SandboxRefusals;
import dev.agentbridge.model.BridgeException;
import dev.agentbridge.model.Grant;
import dev.agentbridge.model.GrantOption;
import dev.agentbridge.model.SafeText;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.jspecify.annotations.Nullable;

/** What may be granted to one task's agent. It is checked when a grant is offered, when it is approved, and at launch. Not thread-safe. */
public final class GrantLimits {
    private static final Pattern HOST_NAME = Pattern.compile("[A-Za-z0-9][A-Za-z0-9._-]{0,252}");

    private final Agent agent;
    private final TaskRecord task;
    private final Path ownersHome;
    private final Supplier<Stream<Path>> protectedPaths;
    private final RuleSet standing;
    private @Nullable List<Path> knownProtected;

    GrantLimits(
            Agent agent, TaskRecord task, Path ownersHome, Supplier<Stream<Path>> protectedPaths, RuleSet standing) {
        this.standing = standing;
        this.agent = agent;
        this.task = task;
        this.ownersHome = ownersHome;
        this.protectedPaths = protectedPaths;
    }

    /** The options that these grants stand for, or an exception that lists everything wrong with them. */
    public List<GrantOption> approve(List<Grant> grants) {
        List<String> problems = new ArrayList<>();
        List<GrantOption> approved = new ArrayList<>();
        for (Grant asked : grants) {
            List<String> wrong = problemsOfForm(asked);
            Grant grant = wrong.isEmpty() ? resolved(asked) : asked;
            Optional<GrantOption> option = optionFor(grant);
            if (option.isEmpty()) {
                wrong.add("the grant " + SafeText.wordToPaste(grant.toString()) + " was not offered; "
                        + describe(task.approval().options()));
            }
            problems.addAll(wrong.isEmpty() ? problems(grant) : wrong);
            option.ifPresent(approved::add);
        }
        if (!problems.isEmpty()) {
            throw new BridgeException(BridgeException.Code.GRANT_REFUSED, problems);
        }
        return GrantOffers.distinct(approved.stream());
    }

    public void requireLaunchable() {
        List<String> problems = task.rerun().grants().stream()
                .flatMap(grant -> problems(grant).stream())
                .toList();
        if (!problems.isEmpty()) {
            throw new BridgeException(BridgeException.Code.GRANT_REFUSED, problems);
        }
    }

    /** Whether a rule may allow this. Rules have the limits of grants, so none opens the owner's settings, the rules themselves or a repository's hooks. None allows a command for a shell whose syntax they cannot read. */
    public boolean isWithinLimits(Grant need) {
        return switch (need.kind()) {
            case Grant.EDIT ->
                !isProtectedFile(need.value())
                        && StreamSupport.stream(resolve(need.value()).spliterator(), false)
                                .noneMatch(name -> name.toString().equalsIgnoreCase(".git"));
            case Grant.READ -> readProblem(resolve(need.value())).isEmpty();
            case Grant.COMMAND -> agent.hasPosixShell();
            default -> true;
        };
    }

    /** The kinds of grant that the task can take, narrowest first. */
    List<String> kinds() {
        return Stream.concat(
                        task.hasSandboxedCommands() ? SandboxRefusals.GRANT_KINDS.stream() : Stream.empty(),
                        agent.adapter().describe().grantKinds().stream())
                .distinct()
                .toList();
    }

    List<String> problems(Grant grant) {
        List<String> problems = problemsOfForm(grant);
        if (!kinds().contains(grant.kind())) {
            problems.add(
                    "agents of type " + agent.profile().type() + " take no grant of kind \"" + grant.kind() + "\"");
        } else if (problems.isEmpty() && grant.kind().equals(Grant.DIR)) {
            directoryProblem(Path.of(grant.value()))
                    .ifPresent(problem ->
                            problems.add("the grant " + SafeText.wordToPaste(grant.toString()) + " " + problem));
        } else if (problems.isEmpty() && grant.kind().equals(Grant.EDIT) && isProtectedFile(grant.value())) {
            problems.add("the grant " + SafeText.wordToPaste(grant.toString())
                    + " would let one run change settings for good; make that edit yourself");
        } else if (problems.isEmpty() && grant.kind().equals(Grant.READ)) {
            readProblem(Path.of(grant.value()))
                    .ifPresent(problem ->
                            problems.add("the grant " + SafeText.wordToPaste(grant.toString()) + " " + problem));
        } else if (problems.isEmpty()
                && grant.kind().equals(Grant.HOST)
                && !HOST_NAME.matcher(grant.value()).matches()) {
            problems.add("the grant " + SafeText.wordToPaste(grant.toString())
                    + " must name one host, with no port or path");
        }
        standing.denying(List.of(grant.kind().equals(Grant.DIR) ? Grant.edit(grant.value()) : grant), task.place())
                .ifPresent(entry -> problems.add("the rule \"" + entry.rule() + "\" denies "
                        + SafeText.wordToPaste(grant.toString()) + ", and no grant overrides a deny"));
        return problems;
    }

    public static String describe(List<GrantOption> options) {
        return options.isEmpty()
                ? "there is no option, so only dismiss is left"
                : "the options are "
                        + options.stream()
                                .map(option -> option.needsDirectory()
                                        ? "dir:<absolute path>"
                                        : SafeText.wordToPaste(option.grant().toString())
                                                + (option.isWide() ? " (wide)" : ""))
                                .collect(joining(", "));
    }

    private static List<String> problemsOfForm(Grant grant) {
        List<String> problems = new ArrayList<>();
        if (!grant.kind().matches("[a-z][a-z0-9_-]{0,31}")) {
            problems.add("does not start with a kind, such as command: or dir:");
        }
        if (grant.value().length() > Limits.LONGEST_GRANT) {
            problems.add("is longer than " + Limits.LONGEST_GRANT + " characters");
        }
        if (!SafeText.isPlain(grant.value())) {
            problems.add("holds control or invisible characters");
        }
        problems.replaceAll(problem -> "the grant " + SafeText.wordToPaste(grant.toString()) + " " + problem);
        return problems;
    }

    private Optional<GrantOption> optionFor(Grant grant) {
        return task.approval().options().stream()
                .filter(option -> option.grant().equals(grant))
                .findFirst()
                .or(() -> task.approval().options().stream()
                        .filter(option ->
                                option.needsDirectory() && grant.kind().equals(Grant.DIR))
                        .findFirst()
                        .map(any -> GrantOption.of(grant, "writing in " + grant.value())));
    }

    /** A directory is stored by its real path, so that a link that changes later cannot move the grant. */
    private Grant resolved(Grant grant) {
        if (!grant.kind().equals(Grant.DIR)) {
            return grant;
        }
        Path path = Platform.expand(grant.value(), agent.environment());
        return path.isAbsolute() ? Grant.directory(Platform.real(path)) : grant;
    }

    private boolean isProtectedFile(String written) {
        Path file = resolve(written);

        // A path may be relative to the repository's root, which is not known here, so any that starts with .git is
        // refused.
        return Path.of(written).normalize().startsWith(".git")
                || (!isInOwnWorktree(file) && protectedPaths().anyMatch(file::startsWith));
    }

    private Path resolve(String written) {
        return Platform.real(
                task.work().directory().orElse(task.request().workspace()).resolve(written));
    }

    private boolean isInOwnWorktree(Path real) {
        return task.changes().worktree().filter(real::startsWith).isPresent();
    }

    /** The state directory holds unmasked requests, and an agent's settings hold its login. */
    private Optional<String> readProblem(Path path) {
        if (!path.isAbsolute()) {
            return Optional.of("needs an absolute path");
        }
        return isInOwnWorktree(Platform.real(path)) ? Optional.empty() : reachProblem(Platform.real(path), "read");
    }

    private Optional<String> directoryProblem(Path directory) {
        if (!directory.isAbsolute()) {
            return Optional.of("needs an absolute path");
        }
        if (!Files.isDirectory(directory)) {
            return Optional.of("names no existing directory; create it first");
        }
        if (!Platform.real(directory).equals(directory)) {
            return Optional.of("leads through a link; name the real directory");
        }
        return reachProblem(directory, "write to");
    }

    private Optional<String> reachProblem(Path directory, String verb) {
        if (directory.getParent() == null
                || Stream.of(agent.home(), ownersHome)
                        .map(Platform::real)
                        .anyMatch(home -> home.startsWith(directory))) {
            return Optional.of("would open a root or the home directory; name a narrower one");
        }
        return protectedPaths()
                .filter(guarded -> Platform.overlap(guarded, directory))
                .findFirst()
                .map(guarded -> "would open " + guarded + ", which no agent may " + verb + "; name another path");
    }

    /** Finding these starts a program, so it is done once. */
    private Stream<Path> protectedPaths() {
        if (knownProtected == null) {
            knownProtected = protectedPaths.get().toList();
        }
        return knownProtected.stream();
    }
}
