/** Reading a shell command line, as far as it can be understood exactly. */
@NullMarked
package dev.agentbridge.internal.shell;

import org.jspecify.annotations.NullMarked;
