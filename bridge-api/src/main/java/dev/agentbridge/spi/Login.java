package dev.agentbridge.spi;

import java.net.URI;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Optional;

/**
 * A file with an agent's sign-in. A task's sandbox gets a copy with no refresh token, and nothing comes back from it. Before the token
 * expires, the agent refreshes it in a sandbox of its own, which holds none of a task's files. Each method is given a file's whole text,
 * which may be anything. Immutable.
 */
public interface Login {
    /** The owner's file. Nothing is lent if it does not exist. */
    Path file();

    /** The text of a task's copy. Leave out the refresh token, and whatever else the run does not use. */
    String lend(String owners);

    /** When the lent token expires; empty if it does not, or if it cannot be refreshed. */
    Optional<Instant> expiry(String owners);

    /** How the agent is made to refresh. */
    Refresh refresh();

    /** The text of the copy for a refresh, in which the token has expired. */
    String expire(String owners);

    /** The owner's file with the tokens from that copy, and with no other change. Empty as long as the copy has no fresh ones. */
    Optional<String> takeBack(String owners, String copy);

    /**
     * A call of the agent that starts by refreshing an expired token. It is stopped as soon as it has done that. Immutable.
     *
     * @param arguments those that follow the executable
     * @param endpoints the addresses of the sign-in, which it may reach in place of the model's
     */
    record Refresh(List<String> arguments, List<URI> endpoints) {
        /** Copies the lists. */
        public Refresh {
            arguments = List.copyOf(arguments);
            endpoints = List.copyOf(endpoints);
        }
    }
}
