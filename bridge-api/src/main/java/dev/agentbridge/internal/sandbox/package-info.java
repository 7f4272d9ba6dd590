/** What a sandboxed task may reach, and what it keeps. The box itself is the provider's. */
@NullMarked
package dev.agentbridge.internal.sandbox;

import org.jspecify.annotations.NullMarked;
