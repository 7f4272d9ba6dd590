/** What an agent is told. */
@NullMarked
package dev.agentbridge.internal.prompt;

import org.jspecify.annotations.NullMarked;
