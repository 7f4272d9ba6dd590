package dev.agentbridge.spi;

import dev.agentbridge.model.Grant;
import dev.agentbridge.model.Isolation;
import dev.agentbridge.model.Profile;
import dev.agentbridge.model.Refusal;
import dev.agentbridge.model.Rule;
import dev.agentbridge.model.Usage;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;

/**
 * One run of an agent. It may be read by that run's parser; {@link #warn} and the queries are for the adapter's calls.
 * Only the library implements it. A test gets one from the test kit's {@code SampleRun}.
 */
public interface RunContext extends AgentContext {

    /** The whole prompt, apart from the repository's own instructions. */
    String prompt();

    /** The request's model, or else the profile's. */
    Optional<String> model();

    /** Whether {@link #directory()} is in a worktree or is the workspace itself. */
    Isolation isolation();

    /** How long the agent may run. The bridge enforces it. */
    Duration timeout();

    /** What the owner opened for this run. Each is of a kind that the adapter declares, and was offered by it. */
    List<Grant> grants();

    /** The profile's adapter-specific settings when the task was submitted. A run should get no more than both allow. */
    Profile submittedProfile();

    /** The conversation to resume. */
    Optional<String> conversationId();

    /** What that conversation has consumed before, for agents that report running totals. */
    Usage earlierUsage();

    /** Whether the owner, or a rule, is to answer requests while the agent waits, which takes a {@link Launch#dialogue}. */
    boolean holdsRequests();

    /** Whether the refusals behind the offers or grants came from another machine, and so prove nothing. */
    boolean isImported();

    /** When the run began, by the system's clock. */
    Instant startedAt();

    /** Puts a warning on the task. */
    void warn(String message);

    /**
     * Whether the run is in the bridge's sandbox. The launch should then turn the agent's own prompts and sandbox off, and keep the owner's denies. The
     * bridge applies the grants, and allows every request that a parser holds unless a rule may deny it.
     */
    boolean isSandboxed();

    /**
     * Whether the task was meant for the sandbox, but the agent runs outside it. The launch must then make the agent ask before every
     * command and before any access outside its directory, whatever the agent's own defaults are. The owner's denies stay denies.
     */
    boolean mustAsk();

    /**
     * The standing rules about which the launch must make the agent ask. The bridge applies them to the requests that a parser holds. In
     * the sandbox these are only the denies, apart from those of hosts.
     */
    List<Rule> rules();

    /** Whether a rule denies this call, or may. A parser must then hold it, even if a grant or the agent's own settings would allow it. */
    boolean mayBeDenied(Refusal call, List<Grant> needs);

    /** Where to read one of the {@link SandboxNeeds#sessions()} once the agent has stopped. Outside a sandbox it is the folder itself. */
    Path sessionFolder(Path folder);

    /**
     * The JSON Schema that the answer must fit, as one line. It is in the prompt too, unless {@link AgentAdapter#passesSchema} says that the
     * launch passes it on. The parser gives the JSON as the answer's text, and the bridge validates it.
     */
    Optional<String> schema();

    /** The model's reasoning effort, as one word in the agent's spelling. See {@link AgentDescriptor#setsEffort()}. */
    Optional<String> effort();

    /** Whether the conversation to resume last ran in another directory. A repair resumes it in the same one. */
    default boolean resumesElsewhere() {
        return conversationId().isPresent() && isolation() == Isolation.WORKTREE;
    }

    /** The values of this run's grants of one kind. */
    default List<String> granted(String kind) {
        return grants().stream()
                .filter(grant -> grant.kind().equals(kind))
                .map(Grant::value)
                .toList();
    }
}
