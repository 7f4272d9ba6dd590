/** Documents, logs and leases in the state directory. */
package dev.agentbridge.internal.store;
