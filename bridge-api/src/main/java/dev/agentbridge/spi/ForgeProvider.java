package dev.agentbridge.spi;

import dev.agentbridge.model.BridgeException;
import java.net.URI;
import java.util.Map;
import java.util.Optional;

/**
 * Speaks to one kind of forge, such as GitHub. Give a provider to the bridge's builder, or declare it as a service. One instance serves
 * every call, on many threads at once.
 */
public interface ForgeProvider {
    /** The word for it in the configuration's {@code forge.type}. */
    String type();

    /** The address of the API for the repositories on a host, if this provider knows it with no setting. */
    Optional<URI> apiOf(String host);

    /**
     * A handle on one repository. It makes no request yet.
     *
     * @param api the only address to which the token may go
     * @param repository its owner and name, with a slash between them
     * @param environment the owner's, which has the token
     * @param supervision says when to stop waiting, and takes a line about each wait
     * @throws BridgeException with {@code INVALID_CONFIG} if there is no token
     */
    Forge open(URI api, String repository, Map<String, String> environment, Supervision supervision);
}
