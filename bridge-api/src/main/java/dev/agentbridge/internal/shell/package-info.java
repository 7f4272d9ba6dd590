/** Reading a shell command line, as far as it can be understood exactly. */
package dev.agentbridge.internal.shell;
