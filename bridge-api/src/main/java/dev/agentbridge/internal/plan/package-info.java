/** Runs a plan's steps as keyed, labelled tasks. A plan has no state of its own. */
@NullMarked
package dev.agentbridge.internal.plan;

import org.jspecify.annotations.NullMarked;
