package dev.agentbridge.model;

import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Optional;

/** Whether an agent profile can be used. Immutable. */
public interface AgentStatus {

    /** The profile's name. */
    String name();

    /** The adapter's type. */
    String type();

    /** The program, if it was found. */
    Optional<Path> executable();

    /** The version that it reports. */
    Optional<String> version();

    /** Why it cannot be used, and what to do about that. Whether it is signed in shows only when it runs. */
    Optional<String> problem();

    /** Such as that its own settings allow everything, so that nothing would reach the queue. */
    List<String> warnings();

    /** Why it would run outside the sandbox here, or be refused if the sandbox is required, and the cure. Empty if it gets a box. */
    Optional<String> whyUnboxed();

    /** Where its key is during a task. */
    KeyPlace keyPlace();

    /** Until when pools pass it over, because its quota is spent. */
    Optional<Instant> coolingUntil();
}
