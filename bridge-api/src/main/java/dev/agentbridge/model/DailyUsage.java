package dev.agentbridge.model;

import java.time.Duration;
import java.time.LocalDate;

/** What one agent profile consumed on one day. Immutable. */
public interface DailyUsage {

    /** The day on which the runs ended, in the time zone of the bridge's clock. */
    LocalDate day();

    /** The profile's name. */
    String agent();

    /** How many times the agent was run. */
    int runs();

    /** How long those runs took together. */
    Duration time();

    /** Their tokens and cost. */
    Usage usage();
}
