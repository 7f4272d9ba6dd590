package dev.agentbridge.agents.claude;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/** The cloud credentials that Claude Code needs once it is told to reach its model through that cloud. */
final class CloudProviders {
    private static final List<String> AWS = List.of("AWS_*");
    private static final List<String> GOOGLE = List.of(
            "GOOGLE_APPLICATION_CREDENTIALS",
            "GOOGLE_CLOUD_*",
            "GCLOUD_PROJECT",
            "CLOUDSDK_*",
            "CLOUD_ML_REGION",
            "VERTEX_REGION_*");
    private static final List<String> AZURE = List.of("AZURE_*", "IDENTITY_ENDPOINT", "IDENTITY_HEADER");
    private static final Map<String, List<String>> VARIABLES_BY_SWITCH = Map.of(
            "CLAUDE_CODE_USE_BEDROCK", AWS,
            "CLAUDE_CODE_USE_MANTLE", AWS,
            "CLAUDE_CODE_USE_ANTHROPIC_AWS", AWS,
            "CLAUDE_CODE_USE_VERTEX", GOOGLE,
            "CLAUDE_CODE_USE_ANTHROPIC_GOOGLE_CLOUD", GOOGLE,
            "CLAUDE_CODE_USE_FOUNDRY", AZURE);
    private static final Pattern ON = Pattern.compile("(?i)\\s*(?:1|true|yes|on)\\s*");

    private CloudProviders() {}

    /** The variables of each cloud that is switched on. As in Claude Code, its settings' "env" beats the environment. */
    static List<String> variables(Map<String, String> environment, JsonNode settings) {
        return VARIABLES_BY_SWITCH.entrySet().stream()
                .filter(cloud -> ON.matcher(settings.path("env")
                                .path(cloud.getKey())
                                .asText(environment.getOrDefault(cloud.getKey(), "")))
                        .matches())
                .flatMap(cloud -> cloud.getValue().stream())
                .toList();
    }
}
