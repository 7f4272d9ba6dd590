/** Who may decide, the rules that the owner keeps, and the answers to held calls. */
package dev.agentbridge.internal.permission;
