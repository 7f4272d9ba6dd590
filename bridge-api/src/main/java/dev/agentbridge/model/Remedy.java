package dev.agentbridge.model;

/** What can be done about an error, an obstacle or a warning, for a front end that has a flag or a button for it. More will be added. */
public enum Remedy {
    /** Run the task with {@link Isolation#NONE}. */
    RUN_IN_PLACE,
    /** Run it with {@link TaskRequest.Builder#includeUncommitted}. */
    INCLUDE_UNCOMMITTED,
    /** Run it with the {@linkplain TaskRequest.Builder#sandbox sandbox} off. */
    RUN_WITHOUT_SANDBOX,
    /** Run it with {@link TaskRequest.Builder#waitForApproval}, and answer while the agent waits. */
    WAIT_FOR_APPROVAL,
    /** Start a task {@linkplain TaskRequest.Builder#from from} an earlier one. */
    FOLLOW_UP,
    /** Start a follow-up that is merged {@linkplain TaskRequest.Builder#onto onto} HEAD. */
    MERGE_ONTO_HEAD,
    /** Apply the changes without the offending paths. */
    EXCLUDE_PATHS,
    /** Apply as a commit, or to a branch. */
    MAKE_A_COMMIT,
    /** Commit without the hooks. */
    SKIP_HOOKS,
    /** Give a verify command of your own. */
    GIVE_VERIFY,
    /** Move or forget the remembered settings of a folder that is gone. */
    MOVE_SETTINGS,
    /** Read the changes to the check, and accept that concern. */
    ACCEPT_CHECK,
    /** Look at what was taken for a secret, and accept that concern. */
    ACCEPT_SECRET
}
