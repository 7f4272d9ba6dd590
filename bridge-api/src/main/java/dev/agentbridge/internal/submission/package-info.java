/** Turning a request into a queued task, once for each key. */
@NullMarked
package dev.agentbridge.internal.submission;

import org.jspecify.annotations.NullMarked;
