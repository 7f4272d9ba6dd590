package dev.agentbridge.agents.opencode;

import com.fasterxml.jackson.databind.JsonNode;
import dev.agentbridge.agents.internal.Json;
import dev.agentbridge.agents.internal.ModelKeys;
import dev.agentbridge.spi.RunContext;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Where opencode reaches a provider for which the owner has set no address, and which variables hold its key. Not thread-safe. */
final class ProviderCatalogue {
    /** The providers whose address is built into their client, and so is missing from opencode's catalogue. */
    private static final Map<String, String> BUILT_IN = Map.of(
            "anthropic", "https://api.anthropic.com/v1",
            "openai", "https://api.openai.com/v1",
            "google", "https://generativelanguage.googleapis.com/v1beta",
            "github-copilot", "https://api.githubcopilot.com",
            "xai", "https://api.x.ai/v1",
            "groq", "https://api.groq.com/openai/v1",
            "mistral", "https://api.mistral.ai/v1",
            "cerebras", "https://api.cerebras.ai/v1",
            "togetherai", "https://api.together.xyz/v1",
            "perplexity", "https://api.perplexity.ai");

    /** Stands for all of a provider's models. */
    static final String EVERY_MODEL = "";

    private static final Pattern LISTED_BY_VERSION_1 = Pattern.compile("(?ms)^\\{$.*?^}$");

    private final RunContext run;
    private @Nullable List<JsonNode> listed;

    ProviderCatalogue(RunContext run) {
        this.run = run;
    }

    /** The base addresses by model. Asking opencode takes a second or two, so it is done once at most. */
    Map<String, String> addresses(String provider) {
        if (BUILT_IN.containsKey(provider)) {
            return Map.of(
                    EVERY_MODEL,
                    ModelKeys.first(run.environment().get(variable(provider, "BASE_URL")), BUILT_IN.get(provider)));
        }
        Map<String, String> byModel = new TreeMap<>();
        listed().stream()
                .filter(model -> Json.text(model, "providerID").equals(provider))
                .forEach(model -> byModel.put(
                        Json.text(model, "id"),
                        expanded(ModelKeys.first(
                                model.at("/settings/baseURL").asText(),
                                model.at("/api/url").asText()))));
        Set<String> distinct = Set.copyOf(byModel.values());
        return distinct.size() == 1 ? Map.of(EVERY_MODEL, distinct.iterator().next()) : byModel;
    }

    static Stream<String> keyVariables(String provider) {
        return switch (provider) {
            case "google" -> Stream.of("GOOGLE_GENERATIVE_AI_API_KEY", "GEMINI_API_KEY", "GOOGLE_API_KEY");
            case "togetherai" -> Stream.of("TOGETHER_API_KEY");
            case "opencode-go" -> Stream.of("OPENCODE_API_KEY");
            default -> Stream.of(variable(provider, "API_KEY"));
        };
    }

    /** The providers that the environment may have a key for. */
    Stream<String> namedByVariables() {
        return Stream.concat(BUILT_IN.keySet().stream(), Stream.of("opencode", "openrouter"))
                .filter(provider -> keyVariables(provider).anyMatch(run.environment()::containsKey));
    }

    private List<JsonNode> listed() {
        if (listed == null) {
            listed = OpenCodeAdapter.isVersion2(run)
                    ? Json.read(OpenCodeAdapter.ask(run, "api", OpenCodeAdapter.STANDALONE, "GET", "/api/model")
                                    .stdout())
                            .path("data")
                            .valueStream()
                            .toList()
                    : LISTED_BY_VERSION_1
                            .matcher(OpenCodeAdapter.ask(run, "models", "--verbose")
                                    .stdout())
                            .results()
                            .map(model -> Json.read(model.group()))
                            .toList();
        }
        return listed;
    }

    private String expanded(String address) {
        return Pattern.compile("\\$\\{(\\w+)}")
                .matcher(address)
                .replaceAll(
                        name -> Matcher.quoteReplacement(run.environment().getOrDefault(name.group(1), name.group())));
    }

    private static String variable(String provider, String ending) {
        return provider.toUpperCase(Locale.ROOT).replace('-', '_') + "_" + ending;
    }
}
