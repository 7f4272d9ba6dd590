/** The adapter for Google's Antigravity CLI. It follows public descriptions, and is untested on the real binary. */
@NullMarked
package dev.agentbridge.agents.agy;

import org.jspecify.annotations.NullMarked;
