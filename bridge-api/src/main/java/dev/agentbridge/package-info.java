/**
 * The entry point, {@link dev.agentbridge.AgentBridge}, and the services that it hands out.
 *
 * <p>There is no daemon: the process that submits a task runs it, and any number of processes may share one state
 * directory. A refusal or a timeout is a result. Misuse and broken surroundings are a {@link
 * dev.agentbridge.model.BridgeException}, and a call on a closed bridge is an {@link IllegalStateException}. Nothing
 * here prints, exits or changes JVM-wide state.
 */
@NullMarked
package dev.agentbridge;

import org.jspecify.annotations.NullMarked;
