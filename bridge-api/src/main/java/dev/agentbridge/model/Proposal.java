package dev.agentbridge.model;

import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/** The settings that the bridge proposes for a repository, and what it found there. Nothing is stored until it is accepted. Immutable. */
public interface Proposal {
    /** The top of the checkout, by its real path. */
    Path workspace();

    /** Each profile, and whether it can be used. */
    List<AgentStatus> agents();

    /** Whether the sandbox works here. If it does, it is turned on. */
    SandboxStatus sandbox();

    /** The build tool that was recognised: {@code Maven}, {@code Gradle}, {@code npm}, {@code Cargo} or {@code Go}. */
    Optional<String> build();

    /** The command that runs the tests. */
    Optional<String> verify();

    /** The commands that prepare each fresh worktree. */
    List<String> setup();

    /** The rules to start with, which there are only where there is no sandbox. */
    List<Rule> rules();

    /** What the owner should know before agreeing, in sentences. */
    List<String> notes();
}
