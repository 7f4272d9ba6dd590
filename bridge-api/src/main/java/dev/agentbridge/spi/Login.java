package dev.agentbridge.spi;

import java.nio.file.Path;
import java.time.Instant;
import java.util.Optional;

/**
 * A file with an agent's sign-in. A sandboxed agent gets a copy, and a token that it refreshes goes back to the owner's file.
 * Each method is given a file's whole text, which may be anything. Immutable.
 */
public interface Login {
    /** The owner's file. Nothing is lent if it does not exist. */
    Path file();

    /** The text of the copy. Leave out every token that could be spent inside and would not come back. */
    String lend(String owners);

    /**
     * The owner's file with the tokens that were refreshed in the copy, and with no other change. Empty if there are none, or if
     * they are another account's.
     *
     * @param copy untrusted, since any code in the sandbox can write it
     */
    Optional<String> takeBack(String owners, String copy);

    /** From when on the agent would spend a token that works only once; empty if it never would. One task at a time may do that. */
    Optional<Instant> refreshDue(String owners);
}
