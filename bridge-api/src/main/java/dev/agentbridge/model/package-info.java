/**
 * The vocabulary: requests, tasks, refusals, grants and events. Every value here is immutable and safe to share between
 * threads; builders are not.
 *
 * <p>These types grow without breaking callers. Interfaces are implemented by the library alone and may gain methods,
 * except {@link dev.agentbridge.model.FileDiff} and {@link dev.agentbridge.model.Subscription}, which providers return
 * and which gain only defaults. Enums may gain constants, so give a {@code switch} a default. Records are complete and
 * will not gain components.
 */
@NullMarked
package dev.agentbridge.model;

import org.jspecify.annotations.NullMarked;
