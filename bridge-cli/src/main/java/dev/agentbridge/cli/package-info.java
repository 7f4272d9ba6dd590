/** Arguments in, text or JSON out. Results go to stdout and progress to stderr. */
package dev.agentbridge.cli;
