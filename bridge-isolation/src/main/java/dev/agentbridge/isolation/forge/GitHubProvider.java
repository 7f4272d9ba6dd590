package dev.agentbridge.isolation.forge;

import dev.agentbridge.spi.Forge;
import dev.agentbridge.spi.ForgeProvider;
import dev.agentbridge.spi.Supervision;
import java.net.URI;
import java.util.Map;
import java.util.Optional;

/** GitHub, and GitHub Enterprise. The token is {@code GH_TOKEN} or {@code GITHUB_TOKEN}. Stateless and thread-safe. */
public final class GitHubProvider implements ForgeProvider {
    /** Makes the provider. */
    public GitHubProvider() {}

    @Override
    public String type() {
        return "github";
    }

    @Override
    public Optional<URI> apiOf(String host) {
        return Optional.of(URI.create("https://api.github.com"))
                .filter(any -> host.matches("((www|ssh)\\.)?github\\.com"));
    }

    @Override
    public Forge open(URI api, String repository, Map<String, String> environment, Supervision supervision) {
        RestClient client = new RestClient(
                api, RestClient.token(environment, "GH_TOKEN", "GITHUB_TOKEN"), environment, supervision);
        return new GitHub(client, repository, api.getPath().endsWith("/v3") ? "/../graphql" : "/graphql");
    }
}
