/** The shortest ways to use the SDK. */
@NullMarked
package dev.agentbridge.examples;

import org.jspecify.annotations.NullMarked;
