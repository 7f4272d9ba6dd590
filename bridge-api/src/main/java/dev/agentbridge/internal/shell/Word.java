package dev.agentbridge.internal.shell;

/**
 * One word of a command.
 *
 * @param text without its quotes or, for a pattern, as it was written
 * @param isPattern whether the shell may put other words in its place, as for {@code *.java}, {@code ~} or {@code {a,b}}
 */
public record Word(String text, boolean isPattern) {}
