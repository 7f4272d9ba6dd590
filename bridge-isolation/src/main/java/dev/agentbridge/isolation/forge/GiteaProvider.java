package dev.agentbridge.isolation.forge;

import dev.agentbridge.spi.Forge;
import dev.agentbridge.spi.ForgeProvider;
import dev.agentbridge.spi.Supervision;
import java.net.URI;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/** Gitea. The token is {@code GITEA_TOKEN}, or else one in GitHub's variables, where Gitea's own workflows put it. Stateless and thread-safe. */
public final class GiteaProvider implements ForgeProvider {
    /** Makes the provider. */
    public GiteaProvider() {}

    @Override
    public String type() {
        return "gitea";
    }

    @Override
    public Optional<URI> apiOf(String host) {
        return Optional.empty();
    }

    @Override
    public Forge open(URI api, String repository, Map<String, String> environment, Supervision supervision) {
        Map<String, String> tokens = new HashMap<>(environment);
        // A token of GitHub's own must not go to another server.
        tokens.values().removeIf(value -> value.strip().matches("(gh[a-z]|github_pat)_.*"));
        URI versioned = api.getPath().endsWith("/api/v1") ? api : URI.create(api + "/api/v1");
        return new Gitea(
                new RestClient(
                        versioned,
                        RestClient.token(tokens, "GITEA_TOKEN", "GH_TOKEN", "GITHUB_TOKEN"),
                        environment,
                        supervision),
                repository);
    }
}
