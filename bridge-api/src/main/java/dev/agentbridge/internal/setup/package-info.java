/** What a repository is proposed to start with. */
@NullMarked
package dev.agentbridge.internal.setup;

import org.jspecify.annotations.NullMarked;
