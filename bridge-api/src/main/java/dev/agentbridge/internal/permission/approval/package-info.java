/** Approving or dismissing what an ended task was refused. */
package dev.agentbridge.internal.permission.approval;
