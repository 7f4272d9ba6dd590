/** Keeps secrets out of everything that is stored or shown. */
@NullMarked
package dev.agentbridge.internal.mask;

import org.jspecify.annotations.NullMarked;
