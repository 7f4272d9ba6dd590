/** Reads the configuration, and validates it along with requests and grants. */
@NullMarked
package dev.agentbridge.internal.config;

import org.jspecify.annotations.NullMarked;
