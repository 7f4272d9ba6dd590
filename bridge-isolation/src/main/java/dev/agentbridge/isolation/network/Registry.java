package dev.agentbridge.isolation.network;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.URI;
import java.net.URISyntaxException;
import java.util.Base64;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A private registry of packages, whose password goes only with downloads. Immutable.
 *
 * @param headers those that sign in, with their values
 */
public record Registry(URI base, Map<String, String> headers) {
    /** Empty unless the text is a web address. A user and password in it count as one more header. */
    public static Optional<Registry> at(String address, Map<String, String> headers) {
        Matcher parts = Pattern.compile("(?i)(https?://)(?:([^/]*)@)?([^?#]+)").matcher(address.strip());
        if (!parts.matches()) {
            return Optional.empty();
        }
        Map<String, String> all = new HashMap<>(headers);
        if (parts.group(2) != null) {
            all.putIfAbsent("Authorization", OwnersProxy.basic(parts.group(2)));
        }
        try {
            return Optional.of(new URI(parts.group(1) + parts.group(3)))
                    .filter(base -> base.getHost() != null)
                    .map(base -> new Registry(base, all));
        } catch (URISyntaxException e) {
            return Optional.empty();
        }
    }

    public static String basic(String user, String password) {
        return "Basic " + Base64.getEncoder().encodeToString((user + ":" + password).getBytes(UTF_8));
    }

    public boolean isPrivate() {
        return !headers.isEmpty();
    }

    SecretRelay.Secret password() {
        return new SecretRelay.Secret() {
            /** npm's own services, which list the account's tokens among other things, are below "-/". */
            @Override
            public boolean isFor(String method, String path) {
                return method.matches("GET|HEAD") && (!path.startsWith("-/") || path.matches("-/package/.*/dist-tags"));
            }

            @Override
            public Rejection refusal(String method, String path) {
                return new Rejection(403, "The sandbox's relay passes on only downloads");
            }

            @Override
            public Map<String, String> headersFor(ProxyRequest request) {
                return headers;
            }
        };
    }

    /** Leaves the password out. */
    @Override
    public String toString() {
        return base.toString();
    }
}
