/** Small tools for threads and for calling an embedder's code. */
@NullMarked
package dev.agentbridge.internal.support;

import org.jspecify.annotations.NullMarked;
