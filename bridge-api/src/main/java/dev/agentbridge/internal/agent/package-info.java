/** From a profile to a program: finding it, probing it, and what it is told and given. */
@NullMarked
package dev.agentbridge.internal.agent;

import org.jspecify.annotations.NullMarked;
