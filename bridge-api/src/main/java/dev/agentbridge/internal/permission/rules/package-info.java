/** Matching a request against rules. */
@NullMarked
package dev.agentbridge.internal.permission.rules;

import org.jspecify.annotations.NullMarked;
