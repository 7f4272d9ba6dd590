package dev.agentbridge.model;

import java.util.List;

/** What the standing rules say about one request. Immutable. */
public interface RuleVerdict {
    /** What happens to a request. */
    enum Outcome {
        /** It is allowed, and nobody is asked. */
        ALLOW,
        /** It is refused, and nobody is asked. */
        DENY,
        /** The rules leave it open, so it is held or queued. */
        ASK
    }

    /** What happens to it. */
    Outcome outcome();

    /** The rules that decided. For a request that is left open, these are the denies that it may fall under. */
    List<StandingRule> rules();

    /** Why, in one sentence. It may quote the request: show it through {@link SafeText}. */
    String explanation();

    /** The verdict as the command line prints it: one line of JSON, in ASCII. */
    String toJson();
}
