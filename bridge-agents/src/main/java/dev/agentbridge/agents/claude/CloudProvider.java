package dev.agentbridge.agents.claude;

import dev.agentbridge.agents.internal.AgentNeeds;
import dev.agentbridge.agents.internal.ModelKeys;
import java.net.URI;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** A cloud through which Claude Code can be told to reach its model. */
enum CloudProvider {
    BEDROCK,
    MANTLE,
    ANTHROPIC_AWS,
    VERTEX,
    ANTHROPIC_GOOGLE_CLOUD,
    FOUNDRY;

    private static final Pattern ON = Pattern.compile("(?i)\\s*(?:1|true|yes|on)\\s*");

    static Stream<CloudProvider> switchedOn(Map<String, String> variables) {
        return Stream.of(values())
                .filter(cloud -> ON.matcher(variables.getOrDefault("CLAUDE_CODE_USE_" + cloud, ""))
                        .matches());
    }

    /** The names of the variables with its credentials and regions. */
    List<String> variables() {
        return switch (this) {
            case BEDROCK, MANTLE, ANTHROPIC_AWS -> List.of("AWS_*");
            case VERTEX, ANTHROPIC_GOOGLE_CLOUD ->
                List.of(
                        "GOOGLE_APPLICATION_CREDENTIALS",
                        "GOOGLE_CLOUD_*",
                        "GCLOUD_PROJECT",
                        "CLOUDSDK_*",
                        "CLOUD_ML_REGION",
                        "VERTEX_REGION_*");
            case FOUNDRY -> List.of("AZURE_*", "IDENTITY_ENDPOINT", "IDENTITY_HEADER");
        };
    }

    /** The variable with a key that can be relayed. Other credentials sign each request, and must be with the agent. */
    Optional<String> keyVariable() {
        return switch (this) {
            case BEDROCK, MANTLE -> Optional.of("AWS_BEARER_TOKEN_BEDROCK");
            case ANTHROPIC_AWS -> Optional.of("ANTHROPIC_AWS_API_KEY");
            case FOUNDRY -> Optional.of("ANTHROPIC_FOUNDRY_API_KEY");
            case VERTEX, ANTHROPIC_GOOGLE_CLOUD -> Optional.empty();
        };
    }

    String addressVariable() {
        return "ANTHROPIC_" + (this == MANTLE ? "BEDROCK_MANTLE" : name().replace("ANTHROPIC_", "")) + "_BASE_URL";
    }

    String address(Map<String, String> variables) {
        String region = ModelKeys.first(variables.get("AWS_REGION"), variables.get("AWS_DEFAULT_REGION"), "us-east-1");
        return ModelKeys.first(
                variables.get(addressVariable()),
                switch (this) {
                    case BEDROCK -> "https://bedrock-runtime." + region + ".amazonaws.com";
                    case MANTLE -> "https://bedrock-mantle." + region + ".api.aws/anthropic";
                    case ANTHROPIC_AWS -> "https://aws-external-anthropic." + region + ".api.aws";
                    case VERTEX ->
                        "https://"
                                + AgentNeeds.vertexHost(ModelKeys.first(variables.get("CLOUD_ML_REGION"), "us-east5"));
                    case ANTHROPIC_GOOGLE_CLOUD -> "https://claude.googleapis.com";
                    case FOUNDRY ->
                        "https://" + variables.get("ANTHROPIC_FOUNDRY_RESOURCE") + ".services.ai.azure.com/anthropic";
                });
    }

    /** The model's addresses, and those of the sign-in. On Vertex each model may have a region of its own. */
    List<URI> endpoints(Map<String, String> variables) {
        Stream<String> further = variables.entrySet().stream()
                .filter(variable -> this == VERTEX && variable.getKey().startsWith("VERTEX_REGION_"))
                .map(region -> "https://" + AgentNeeds.vertexHost(region.getValue()));
        return AgentNeeds.addresses(Stream.concat(
                Stream.of(address(variables), isGoogles() ? "https://oauth2.googleapis.com" : ""), further));
    }

    /** The files with which it signs in, if the variables do not. */
    List<Path> credentials(Map<String, String> variables, Path home) {
        if (isGoogles()) {
            return AgentNeeds.googleCredentials(variables, home);
        }
        return variables.containsKey("AWS_ACCESS_KEY_ID")
                ? List.of()
                : List.of(home.resolve(this == FOUNDRY ? ".azure" : ".aws"));
    }

    private boolean isGoogles() {
        return this == VERTEX || this == ANTHROPIC_GOOGLE_CLOUD;
    }
}
