/** What stands between a result and its being applied. */
package dev.agentbridge.internal.checks;
