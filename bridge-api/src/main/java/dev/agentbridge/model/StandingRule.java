package dev.agentbridge.model;

import java.nio.file.Path;
import java.util.Optional;

/** A rule that is in force, and where it came from. Immutable. */
public interface StandingRule {
    /** The rule. */
    Rule rule();

    /** The directory in and below which it holds; empty if it holds everywhere. */
    Optional<Path> workspace();

    /** Whether the bridge keeps it, and so can remove it. Any other is the configuration's, or the embedding program's. */
    boolean isRemembered();

    /** Where it came from, in words: the configuration's file and line, or the step that made it. */
    String source();

    /** The id of the task whose approval made it, if one did. */
    Optional<String> rememberedFrom();

    /** The rule as the command line prints it: one line of JSON, in ASCII. */
    String toJson();
}
