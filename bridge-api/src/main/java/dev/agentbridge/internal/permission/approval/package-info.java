/** Approving or dismissing what an ended task was refused. */
@NullMarked
package dev.agentbridge.internal.permission.approval;

import org.jspecify.annotations.NullMarked;
