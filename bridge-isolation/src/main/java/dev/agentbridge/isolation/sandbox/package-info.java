/** The bridge's sandbox on Linux: bubblewrap round each process, and a proxy that is its only way out. */
@NullMarked
package dev.agentbridge.isolation.sandbox;

import org.jspecify.annotations.NullMarked;
