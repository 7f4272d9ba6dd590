/**
 * A task's life, from intake to apply. Locks are taken in one order: a task's lock, then the provider's, then the
 * store's.
 */
@NullMarked
package dev.agentbridge.internal.core;

import org.jspecify.annotations.NullMarked;
