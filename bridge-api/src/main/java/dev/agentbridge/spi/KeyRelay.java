package dev.agentbridge.spi;

import java.net.URI;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Keeps a model's key outside the sandbox. The agent is pointed at {@link #address()} and given {@link #PLACEHOLDER} for a key. The
 * sandbox passes its calls to the model on, with the real key, and refuses every other request. Immutable.
 *
 * @param number tells the relays of one run apart, from 0 up
 * @param upstream the model's base address
 * @param headers the headers that carry a secret, with their whole values. A request that has the placeholder in some of them gets only
 *     those, and any other gets all
 * @param helper prints the key, which takes the place of the placeholder in those values
 */
public record KeyRelay(int number, URI upstream, Map<String, String> headers, Optional<Helper> helper) {
    /** What the sandbox holds in place of a key. */
    public static final String PLACEHOLDER = "agent-bridge-placeholder";

    private static final int FIRST_PORT = 31_300;

    /**
     * One of the owner's programs, which runs outside the sandbox, in the home. Immutable.
     *
     * @param command the program and its arguments
     * @param variables set on top of the owner's environment
     * @param keyLife how long the key that it prints is used, unless the model rejects it sooner
     */
    public record Helper(List<String> command, Map<String, String> variables, Duration keyLife) {
        /** Copies the collections. */
        public Helper {
            command = List.copyOf(command);
            variables = Map.copyOf(variables);
        }
    }

    /** Copies the headers. */
    public KeyRelay {
        headers = Map.copyOf(headers);
    }

    /** The base address inside the sandbox. It has the upstream's path. */
    public URI address() {
        return URI.create("http://127.0.0.1:" + (FIRST_PORT + number) + upstream.getRawPath());
    }

    /** Leaves the secrets out. */
    @Override
    public String toString() {
        return "relay from " + address() + " to " + upstream.getHost();
    }
}
