package dev.agentbridge.agents.testkit;

import static java.util.Objects.requireNonNull;

import java.io.File;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** A home directory from which the real CLIs reach nothing but a scripted model. */
final class OfflineHome {
    static final String HOME_VARIABLE = File.separatorChar == '/' ? "HOME" : "USERPROFILE";

    private static final String CODEX = """
            model = "gpt-5.5"
            model_provider = "scripted"
            check_for_update_on_startup = false
            web_search = "disabled"
            analytics.enabled = false
            feedback.enabled = false
            otel.metrics_exporter = "none"

            [features]
            plugins = false
            remote_plugin = false
            apps = false
            daemon_auto_start = false
            api_key_model_discovery = false
            unbounded_connection_retries = false

            [model_providers.scripted]
            name = "scripted"
            base_url = "ADDRESS/v1"
            wire_api = "responses"
            env_key = "OPENAI_SCRIPTED_KEY"
            request_max_retries = 0
            stream_max_retries = 0
            """;
    private static final String OPENCODE = """
            {
              "$schema": "https://opencode.ai/config.json",
              "model": "scripted/m", "enabled_providers": ["scripted"],
              "autoupdate": false, "share": "disabled", "lsp": false, "formatter": false,
              "permission": {"bash": "ask"},
              "provider": {"scripted": {
                "npm": "@ai-sdk/openai-compatible",
                "options": {"baseURL": "ADDRESS/v1", "apiKey": "dummy"},
                "models": {"m": {
                  "tool_call": true, "cost": {"input": 1, "output": 2}, "limit": {"context": 200000, "output": 8000},
                  "reasoning": true, "variants": {"high": {"reasoningEffort": "high"}, "low": {"reasoningEffort": "low"}}
                }}
              }}
            }
            """;
    private static final String GEMINI_OR_QWEN = """
            {
              "general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
              "privacy": {"usageStatisticsEnabled": false}, "telemetry": {"enabled": false},
              "security": {"auth": {"selectedType": "%s"}}, "model": {"name": "%s"}
            }
            """;
    private static final List<String> SWITCHES = List.of(
            "OPENCODE_DISABLE_AUTOUPDATE",
            "OPENCODE_DISABLE_MODELS_FETCH",
            "OPENCODE_DISABLE_CLAUDE_CODE",
            "OPENCODE_PURE",
            "OPENCODE_DISABLE_DEFAULT_PLUGINS",
            "OPENCODE_DISABLE_LSP_DOWNLOAD",
            "OPENCODE_DISABLE_FREE_MODELS",
            "DISABLE_AUTOUPDATER",
            "DISABLE_TELEMETRY",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC",
            "CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL");

    private OfflineHome() {}

    static Map<String, String> prepare(Path home, URI model) throws IOException {
        String address = model.toString();
        create(home, ".codex/config.toml", CODEX.replace("ADDRESS", address));
        create(home, ".config/opencode/opencode.json", OPENCODE.replace("ADDRESS", address));
        create(home, ".gemini/settings.json", GEMINI_OR_QWEN.formatted("gemini-api-key", "gemini-2.5-flash"));
        create(home, ".qwen/settings.json", GEMINI_OR_QWEN.formatted("openai", "m"));
        // Qwen's variables are in a file, since codex and opencode would read them too.
        create(home, ".qwen/.env", "OPENAI_API_KEY=dummy\nOPENAI_MODEL=m\nOPENAI_BASE_URL=" + address + "/v1\n");
        create(home, ".npmrc", "offline=true\n");
        Map<String, String> environment = new HashMap<>(Map.of(
                "HOME",
                home.toString(),
                "OPENAI_SCRIPTED_KEY",
                "dummy",
                "ANTHROPIC_API_KEY",
                "dummy",
                "ANTHROPIC_BASE_URL",
                address,
                "CLAUDE_CODE_MAX_RETRIES",
                "0"));
        environment.putAll(Map.of(
                "GEMINI_API_KEY", "dummy",
                "GOOGLE_GEMINI_BASE_URL", address,
                "COPILOT_OFFLINE", "true",
                "COPILOT_AUTO_UPDATE", "false",
                "COPILOT_PROVIDER_BASE_URL", address + "/v1",
                "COPILOT_PROVIDER_API_KEY", "dummy",
                "COPILOT_MODEL", "m"));
        environment.put(HOME_VARIABLE, home.toString());
        SWITCHES.forEach(name -> environment.put(name, "1"));
        return Map.copyOf(environment);
    }

    private static void create(Path home, String name, String text) throws IOException {
        Path file = home.resolve(name);
        Files.createDirectories(requireNonNull(file.getParent()));
        Files.writeString(file, text, StandardOpenOption.CREATE_NEW);
    }
}
