/** Arguments in, text or JSON out. Results go to stdout and progress to stderr. */
@NullMarked
package dev.agentbridge.cli;

import org.jspecify.annotations.NullMarked;
