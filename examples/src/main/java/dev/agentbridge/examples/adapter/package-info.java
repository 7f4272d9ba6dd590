/** An agent that the SDK has never heard of. */
@NullMarked
package dev.agentbridge.examples.adapter;

import org.jspecify.annotations.NullMarked;
