/** What may be granted for one run, and what is offered. */
@NullMarked
package dev.agentbridge.internal.permission.grants;

import org.jspecify.annotations.NullMarked;
