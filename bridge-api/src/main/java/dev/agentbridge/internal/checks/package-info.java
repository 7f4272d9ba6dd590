/** What stands between a result and its being applied. */
@NullMarked
package dev.agentbridge.internal.checks;

import org.jspecify.annotations.NullMarked;
