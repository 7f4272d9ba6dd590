/**
 * The extension points: {@link dev.agentbridge.spi.AgentAdapter}, {@link dev.agentbridge.spi.IsolationProvider} and
 * {@link dev.agentbridge.spi.TaskStore}.
 *
 * <p>An interface that you implement gains only methods that have defaults. One that the library hands to you, such as a
 * context, may gain any method.
 */
@NullMarked
package dev.agentbridge.spi;

import org.jspecify.annotations.NullMarked;
