package dev.agentbridge;

import dev.agentbridge.internal.config.ConfigSource;
import dev.agentbridge.internal.os.Platform;
import dev.agentbridge.internal.permission.RuleKeeper;
import dev.agentbridge.internal.permission.rules.Place;
import dev.agentbridge.internal.permission.rules.RepositoryLayout;
import dev.agentbridge.internal.permission.rules.RuleSyntax;
import dev.agentbridge.internal.schedule.CallTracker;
import dev.agentbridge.internal.setup.Proposals;
import dev.agentbridge.model.BridgeException;
import dev.agentbridge.model.Grant;
import dev.agentbridge.model.GrantOption;
import dev.agentbridge.model.Proposal;
import dev.agentbridge.model.Rule;
import dev.agentbridge.model.RuleVerdict;
import dev.agentbridge.model.StandingRule;
import dev.agentbridge.model.Task;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/**
 * The owner's standing rules, and the first settings of a repository. What is changed here goes into a file of the bridge's own, and never
 * into the configuration or a repository. Thread-safe.
 *
 * <p>Each change is logged. It throws {@link BridgeException} when the caller is inside a task. Never offer these methods to an agent.
 */
public final class RuleBook {
    private final CallTracker calls;
    private final ConfigSource configs;
    private final RuleKeeper keeper;
    private final Proposals proposals;

    RuleBook(CallTracker calls, ConfigSource configs, RuleKeeper keeper, Proposals proposals) {
        this.calls = calls;
        this.configs = configs;
        this.keeper = keeper;
        this.proposals = proposals;
    }

    /** Whether rules can say exactly what one of a task's options does. {@link Rerun#remembering()} also needs that no rule may deny it. */
    public static boolean canExpress(Task task, GrantOption option) {
        Place owners = Place.of(task.request().workspace());
        Place place = new Place(owners.directory(), owners.checkout(), task.worktree());
        return !option.isWide()
                && !RuleSyntax.exactly(List.of(option.grant()), place).isEmpty();
    }

    /** The rules that hold for a task in this directory. */
    public List<StandingRule> list(Path workspace) {
        return calls.call(() ->
                List.copyOf(configs.currentFor(directory(workspace)).rules().entries()));
    }

    /** The warnings that a task in this directory gets about settings which do not hold, such as those of a repository that has moved. */
    public List<String> warnings(Path workspace) {
        return calls.call(() -> configs.currentFor(directory(workspace)).lapses());
    }

    /** The rules of every workspace. */
    public List<StandingRule> all() {
        return calls.call(() -> List.copyOf(configs.allRules()));
    }

    /** What the rules say about a request, such as {@code command:git push}, from a task in this directory. Nothing is run or logged. */
    public RuleVerdict check(Path workspace, Grant request) {
        if (!RuleSyntax.KINDS.contains(request.kind()) || request.value().isBlank()) {
            throw new BridgeException(
                    BridgeException.Code.INVALID_REQUEST,
                    "a request is command:, edit:, read:, tool: or host:, followed by what is asked for");
        }
        return calls.call(
                () -> configs.currentFor(directory(workspace)).rules().check(request, Place.of(directory(workspace))));
    }

    /** Remembers a rule for every worktree of the repository that this directory lies in or, if there is none, for the directory. Adding it again changes only its reason. */
    public StandingRule add(Path workspace, Rule rule) {
        return calls.call(() -> keeper.add(rule, Optional.of(RepositoryLayout.homeOf(directory(workspace)))));
    }

    /** Remembers a rule for every workspace. */
    public StandingRule addEverywhere(Rule rule) {
        return calls.call(() -> keeper.add(rule, Optional.empty()));
    }

    /**
     * Forgets a rule that was listed.
     *
     * @throws BridgeException if it is not a remembered one, or is gone already
     */
    public void remove(StandingRule rule) {
        calls.run(() -> keeper.remove(rule));
    }

    /**
     * Gives the rules and settings that are remembered for a folder that is gone to the repository that this directory lies in.
     *
     * @throws BridgeException if the folder exists, or nothing is remembered for it
     */
    public void move(Path gone, Path workspace) {
        calls.run(() -> keeper.move(Platform.real(gone), Optional.of(RepositoryLayout.homeOf(directory(workspace)))));
    }

    /**
     * Forgets the rules and settings that are remembered for a folder that is gone.
     *
     * @throws BridgeException if the folder exists, or nothing is remembered for it
     */
    public void forget(Path gone) {
        calls.run(() -> keeper.move(Platform.real(gone), Optional.empty()));
    }

    /** Finds the agents, the sandbox and the build of the repository that this directory lies in. This runs the agents' programs, and may take seconds. */
    public Proposal propose(Path workspace) {
        return calls.call(() -> proposals.propose(workspace));
    }

    /** Stores a proposal, in place of an earlier one for that repository. Other remembered rules stay. */
    public void accept(Proposal proposal) {
        calls.run(() -> keeper.accept(proposal));
    }

    private static Path directory(Path workspace) {
        Path real = Platform.real(workspace);
        if (!Files.isDirectory(real)) {
            throw new BridgeException(
                    BridgeException.Code.INVALID_REQUEST,
                    "the workspace " + real + " is not a directory; check the path");
        }
        return real;
    }
}
