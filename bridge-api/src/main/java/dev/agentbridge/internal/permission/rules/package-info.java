/** Matching a request against rules. */
package dev.agentbridge.internal.permission.rules;
