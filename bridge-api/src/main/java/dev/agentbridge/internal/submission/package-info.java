/** Turning a request into a queued task, once for each key. */
package dev.agentbridge.internal.submission;
