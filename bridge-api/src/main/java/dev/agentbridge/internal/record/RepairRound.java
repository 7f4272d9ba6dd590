package dev.agentbridge.internal.record;

import java.time.Duration;
import java.util.Optional;

/**
 * The latest time that a task's result went back to its agent. Immutable.
 *
 * @param number counted from 1
 * @param findings what was wrong with the result, as the agent is told it
 * @param conversation that of the round before
 * @param timeSpent how much of the task's timeout the rounds before have used
 */
public record RepairRound(int number, String findings, Optional<Conversation> conversation, Duration timeSpent) {}
