/** What is kept on disk, and its format. */
@NullMarked
package dev.agentbridge.internal.store;

import org.jspecify.annotations.NullMarked;
