/** Matches requests against the owner's standing rules. */
@NullMarked
package dev.agentbridge.internal.rules;

import org.jspecify.annotations.NullMarked;
