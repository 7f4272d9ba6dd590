/** What several adapters share. */
@NullMarked
package dev.agentbridge.agents.internal;

import org.jspecify.annotations.NullMarked;
