/** What a sandboxed task may reach, and what it keeps. The box itself is the provider's. */
package dev.agentbridge.internal.sandbox;
