package dev.agentbridge.model;

import java.util.Optional;

/**
 * What came of an event on a forge. With neither a task nor a reply, the event was ignored. Immutable.
 *
 * @param task the one that ran or was decided, which is to be published
 * @param reply what the person is to be told instead
 * @param isReplySent whether they have been told, which takes a token that may write
 * @param summary one line that says what was done, or why nothing was
 */
public record Response(Optional<Task> task, Optional<Reply> reply, boolean isReplySent, String summary) {}
