package dev.agentbridge.agents.claude;

import com.fasterxml.jackson.databind.JsonNode;
import dev.agentbridge.agents.internal.AgentNeeds;
import dev.agentbridge.agents.internal.Json;
import dev.agentbridge.agents.internal.TokenLogin;
import dev.agentbridge.spi.RunContext;
import dev.agentbridge.spi.SandboxNeeds;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** What Claude Code needs inside the bridge's sandbox. */
final class ClaudeNeeds {
    static final String OWN_SANDBOX_OFF = "{\"sandbox\":{\"enabled\":false}}";

    private ClaudeNeeds() {}

    static SandboxNeeds of(RunContext run, Path folder, JsonNode settings) {
        JsonNode ownSandbox =
                settings.path("sandbox").path("enabled").asBoolean() ? settings.path("sandbox") : Json.object();
        // The bridge's sandbox hides what lies outside the repository, but cannot close a part of it.
        Stream.of("denyRead", "denyWrite")
                .flatMap(key -> Json.texts(ownSandbox.path("filesystem").path(key)).stream())
                .filter(path -> !path.matches("(~/|/)[^*].*"))
                .findFirst()
                .ifPresent(path -> {
                    throw AgentNeeds.cannotRun("Claude Code's own sandbox denies " + path
                            + ", which the bridge's would open; remove that deny");
                });
        Map<String, String> variables = new HashMap<>(run.environment());
        settings.path("env").forEachEntry((name, value) -> variables.put(name, value.asText()));
        return AgentNeeds.withModel(
                        AgentNeeds.of(run),
                        AgentNeeds.addressesIn(variables, "ANTHROPIC_\\w*BASE_URL"),
                        List.of("api.anthropic.com"))
                .endpoints(AgentNeeds.https(
                        Files.exists(folder.resolve(".credentials.json")) ? List.of("platform.claude.com") : List.of()))
                .folders(List.of(folder))
                .settings(AgentNeeds.settingsIn(
                        folder, "rules", "skills", "agents", "commands", "hooks", "output-styles", "workflows"))
                .settings(List.of(run.home().resolve(".claude.json")))
                .caches(List.of(folder.resolve("plugins")))
                .sessions(List.of(folder.resolve("projects")))
                .logins(List.of(new TokenLogin(
                        folder.resolve(".credentials.json"),
                        "refreshToken",
                        "accessToken",
                        List.of("expiresAt", "refreshTokenExpiresAt"),
                        List.of("mcpOAuth"))))
                .telemetry(List.of(
                        "statsig.anthropic.com",
                        "mcp-proxy.anthropic.com",
                        "downloads.claude.ai",
                        "*.sentry.io",
                        "*.datadoghq.com"))
                .telemetry(Json.texts(ownSandbox.path("network").path("deniedDomains")))
                // Claude Code skips its prompts for root only if it is told that it is in a sandbox.
                .variables(Map.of(
                        "IS_SANDBOX",
                        "1",
                        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC",
                        "1",
                        "CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL",
                        "1"))
                .build();
    }
}
