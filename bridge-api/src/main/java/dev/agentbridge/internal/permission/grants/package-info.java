/** What may be granted for one run, and what is offered. */
package dev.agentbridge.internal.permission.grants;
