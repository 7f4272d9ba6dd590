/** Who may decide, the rules that the owner keeps, and the answers to held calls. */
@NullMarked
package dev.agentbridge.internal.permission;

import org.jspecify.annotations.NullMarked;
