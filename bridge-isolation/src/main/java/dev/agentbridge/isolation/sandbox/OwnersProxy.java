package dev.agentbridge.isolation.sandbox;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.agentbridge.model.BridgeException;
import java.net.URLDecoder;
import java.util.Base64;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The proxies that the owner's environment names, through which admitted connections go on. Immutable. */
record OwnersProxy(Optional<Upstream> plain, Optional<Upstream> tunnels, List<String> bypassed) {
    private static final Pattern ADDRESS = Pattern.compile(
            "(?i:http://)?(?:(?<user>.*)@)?(?<host>[\\w.-]+|\\[[\\p{XDigit}:.]+])(?::(?<port>\\d{1,5}))?/?");

    /** One proxy, and the value of the header that signs in to it. */
    record Upstream(String host, int port, Optional<String> authorization) {}

    static OwnersProxy of(Map<String, String> environment) {
        return new OwnersProxy(
                upstream(environment, "http_proxy"),
                upstream(environment, "https_proxy"),
                Stream.of(value(environment, "no_proxy")
                                .orElse("")
                                .toLowerCase(Locale.ROOT)
                                .split("[,\\s]+"))
                        .map(entry -> entry.replaceFirst("^\\*?\\.", ""))
                        .filter(entry -> !entry.isEmpty())
                        .toList());
    }

    Optional<Upstream> upstreamFor(ProxyRequest request) {
        String host = request.host();
        boolean direct = LocalAddresses.isWrittenAsLoopback(host)
                || bypassed.stream()
                        .anyMatch(entry -> entry.equals("*")
                                || Stream.of(host, host + ":" + request.port())
                                        .anyMatch(name -> name.equals(entry) || name.endsWith("." + entry)));
        return direct ? Optional.empty() : request.isTunnel() ? tunnels : plain;
    }

    private static Optional<Upstream> upstream(Map<String, String> environment, String variable) {
        String name = value(environment, variable).isPresent() ? variable : "all_proxy";
        return value(environment, name).map(written -> {
            Matcher address = ADDRESS.matcher(written);
            if (!address.matches()
                    || Integer.parseInt(requireNonNullElse(address.group("port"), "80")) > 65_535
                    || written.matches("(?i)(?!http:)\\w+://.*")) {
                // Going round the owner's proxy could break a rule of their network, so the task does not run.
                throw new BridgeException(
                        BridgeException.Code.INVALID_CONFIG,
                        "the sandbox can chain only to a proxy at an http://host:port address; correct "
                                + name.toUpperCase(Locale.ROOT));
            }
            return new Upstream(
                    address.group("host"),
                    Integer.parseInt(requireNonNullElse(address.group("port"), "80")),
                    Optional.ofNullable(address.group("user")).map(OwnersProxy::basic));
        });
    }

    /** People write a password both with and without percent escapes. */
    private static String basic(String user) {
        String decoded =
                URLDecoder.decode(user.replaceAll("%(?!\\p{XDigit}{2})", "%25").replace("+", "%2B"), UTF_8);
        return "Basic " + Base64.getEncoder().encodeToString(decoded.getBytes(UTF_8));
    }

    private static Optional<String> value(Map<String, String> environment, String name) {
        return Stream.of(name, name.toUpperCase(Locale.ROOT))
                .map(spelling -> environment.getOrDefault(spelling, "").strip())
                .filter(value -> !value.isEmpty())
                .findFirst();
    }
}
