/** Export and import. */
@NullMarked
package dev.agentbridge.internal.transfer;

import org.jspecify.annotations.NullMarked;
