/** Documents, logs and leases in the state directory. */
@NullMarked
package dev.agentbridge.internal.store;

import org.jspecify.annotations.NullMarked;
