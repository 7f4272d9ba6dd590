/** Files, locks and programs, with the traps of each kept in one place. */
@NullMarked
package dev.agentbridge.internal.os;

import org.jspecify.annotations.NullMarked;
