package dev.agentbridge.agents.acp;

/** A way in which an agent departs from what the client assumes of an unknown one. */
public enum Quirk {
    /** It attaches no file that a prompt names as {@code @path}, so its prompts need no escaping. */
    IGNORES_MENTIONS,
    /** Its launch has made it ask for permission, whichever mode its session is in. */
    ASKS_IN_EVERY_MODE,
    /** The title of a call that executes is the command itself, and not somebody's description of it. */
    TITLE_IS_COMMAND,
    /** It refuses to start sub-agents, with the same message as for a denial by the owner's rules. */
    DENIES_SUB_AGENTS,
    /** It asks the client to write each file that it was allowed to edit, and writes the file itself too. */
    REPORTS_EDITS_AS_WRITES,
    /** A request to read names no file, which then comes in an update just before or after it. */
    NAMES_FILES_LATE,
    /** The tokens of a turn include those of the turns before it. */
    SUMS_TURNS,
    /** A cost of zero stands for a model without a price, and not for a free one. */
    ZERO_COST_MEANS_NO_PRICE,
    /** Reasoning tokens are missing from both the output count and the total. */
    COUNTS_THOUGHTS_APART,
    /** It ends a failed turn like a successful one, and only the missing tokens reveal the failure. */
    FINISHED_TURN_HAS_USAGE
}
