/** Export and import. */
package dev.agentbridge.internal.transfer;
