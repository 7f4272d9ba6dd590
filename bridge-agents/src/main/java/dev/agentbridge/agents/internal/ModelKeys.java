package dev.agentbridge.agents.internal;

import dev.agentbridge.spi.KeyRelay;
import dev.agentbridge.spi.SandboxNeeds;
import java.net.URI;
import java.net.URISyntaxException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Puts an agent's keys into the relay, and keeps them out of its sandbox. Not thread-safe. */
public final class ModelKeys {
    private static final Pattern SECRET_HEADER = Pattern.compile("(?i).*(auth|key|token|secret).*");
    private static final Pattern KEY_VARIABLE = Pattern.compile(".*_(API_KEY|AUTH_TOKEN|BEARER_TOKEN\\w*)");

    private final SandboxNeeds.Builder needs;
    private int relays;

    public ModelKeys(SandboxNeeds.Builder needs) {
        this.needs = needs;
    }

    /** The headers in which the clients of any model send a key. None for a blank key. */
    public static Map<String, String> inAnyHeader(String key) {
        String value = key.strip();
        return value.isEmpty()
                ? Map.of()
                : Map.of(
                        "authorization",
                        "Bearer " + value,
                        "x-api-key",
                        value,
                        "api-key",
                        value,
                        "x-goog-api-key",
                        value);
    }

    /** Headers written as {@code Name: value}. */
    public static Map<String, String> headersIn(String text, String separator) {
        return Stream.of(text.split(separator, -1))
                .map(line -> line.split(":", 2))
                .filter(parts -> parts.length == 2)
                .collect(Collectors.toMap(
                        parts -> parts[0].strip(), parts -> parts[1].strip(), (earlier, later) -> later));
    }

    public static KeyRelay.Helper shellHelper(String command, Map<String, String> variables, Duration keyLife) {
        return new KeyRelay.Helper(List.of("/bin/sh", "-c", command), variables, keyLife);
    }

    /** The first of the texts that is not blank, or none. */
    public static String first(@Nullable String... texts) {
        return Stream.of(texts)
                .filter(Objects::nonNull)
                .map(String::strip)
                .filter(text -> !text.isEmpty())
                .findFirst()
                .orElse("");
    }

    /**
     * Adds a relay, and returns the base address for the agent. Empty if there is no secret, or if the address is not a web address.
     *
     * @param key the headers with the key, which have the placeholder if a helper prints it
     * @param custom the owner's further headers, of which those with a secret stay outside too
     */
    public Optional<String> relay(
            String address, Map<String, String> key, Map<String, String> custom, Optional<KeyRelay.Helper> helper) {
        Map<String, String> headers = new HashMap<>(key);
        custom.forEach((name, value) -> {
            if (SECRET_HEADER.matcher(name).matches() && !value.isBlank()) {
                headers.put(name.toLowerCase(Locale.ROOT), value.strip());
            }
        });
        return webAddress(address).filter(any -> !headers.isEmpty()).map(upstream -> {
            KeyRelay relay = new KeyRelay(relays++, upstream, headers, helper);
            needs.relays(List.of(relay))
                    .withheld(headers.values().stream()
                            .map(value -> value.replaceFirst("^(Bearer|Basic) ", ""))
                            .toList());
            return relay.address().toString();
        });
    }

    public Optional<String> relay(String address, String key) {
        return relay(address, inAnyHeader(key), Map.of(), Optional.empty());
    }

    /** Empties the files in the agent's folder that a helper names, since the key that it prints may be written in them. */
    public void hideFilesOf(KeyRelay.Helper helper, Path folder, Path home) {
        References.inCommand(String.join(" ", helper.command()), home, home)
                .filter(file -> file.startsWith(folder))
                .forEach(file -> needs.files(Map.of(file, "")));
    }

    /** Keeps out the keys in those variables whose names match an expression, whether or not the run uses them. */
    public void withholdKeysIn(Map<String, String> variables, String names) {
        needs.withheld(variables.entrySet().stream()
                .filter(variable -> variable.getKey().matches(names)
                        && KEY_VARIABLE.matcher(variable.getKey()).matches())
                .map(Map.Entry::getValue)
                .toList());
    }

    private static Optional<URI> webAddress(String text) {
        try {
            return Optional.of(new URI(text.strip()))
                    .filter(address -> address.getHost() != null
                            && String.valueOf(address.getScheme()).matches("(?i)https?"));
        } catch (URISyntaxException e) {
            return Optional.empty();
        }
    }
}
