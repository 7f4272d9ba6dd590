/** One task from its launch to its stored end. */
@NullMarked
package dev.agentbridge.internal.run;

import org.jspecify.annotations.NullMarked;
