package dev.agentbridge.isolation.network;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.agentbridge.model.BridgeException;
import java.net.URI;
import java.net.URLDecoder;
import java.util.Base64;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The owner's proxies, through which admitted connections go on. Immutable. */
public record OwnersProxy(Optional<Upstream> plain, Optional<Upstream> tunnels, List<String> bypassed) {
    private static final Pattern ADDRESS = Pattern.compile(
            "(?i:http://)?(?:(?<user>.*)@)?(?<host>[\\w.-]+|\\[[\\p{XDigit}:.]+])(?::(?<port>\\d{1,5}))?/?");

    /** What a tool uses that has been told to go round every proxy. */
    public static final OwnersProxy BYPASSED = new OwnersProxy(Optional.empty(), Optional.empty(), List.of("*"));

    /**
     * One proxy, and the value of the header that signs in to it.
     *
     * @param problem why it cannot be used, and the cure
     */
    public record Upstream(String host, int port, Optional<String> authorization, Optional<String> problem) {}

    public static OwnersProxy of(Map<String, String> environment) {
        return new OwnersProxy(
                upstream(environment, "http_proxy"),
                upstream(environment, "https_proxy"),
                names(value(environment, "no_proxy").orElse("")));
    }

    /**
     * The proxies in a tool's own settings. A blank address stands for none.
     *
     * @param source names those settings in an error
     */
    public static OwnersProxy of(String plain, String tunnels, String bypassed, String source) {
        return new OwnersProxy(parse(plain, source), parse(tunnels, source), names(bypassed));
    }

    /** Whether a tool has no word on proxies. */
    public boolean isUnset() {
        return plain.isEmpty() && tunnels.isEmpty() && !equals(BYPASSED);
    }

    private static List<String> names(String list) {
        return Stream.of(list.toLowerCase(Locale.ROOT).split("[,|\\s]+"))
                .map(entry -> entry.replaceFirst("^\\*?\\.", ""))
                .filter(entry -> !entry.isEmpty())
                .toList();
    }

    /** The proxy for a web address, if it has one. */
    public Optional<Upstream> upstreamFor(URI address) {
        String host = address.getHost().toLowerCase(Locale.ROOT);
        return upstreamFor(
                SecretRelay.hasTls(address)
                        ? ProxyRequest.tunnel(host, address.getPort())
                        : new ProxyRequest("GET", host, address.getPort(), "/", List.of(), 0));
    }

    Optional<Upstream> upstreamFor(ProxyRequest request) {
        String host = request.host();
        boolean direct = LocalAddresses.isWrittenAsLoopback(host)
                || bypassed.stream()
                        .anyMatch(entry ->
                                (entry.endsWith("*") && host.startsWith(entry.substring(0, entry.length() - 1)))
                                        || Stream.of(host, host + ":" + request.port())
                                                .anyMatch(name -> name.equals(entry) || name.endsWith("." + entry)));
        return direct ? Optional.empty() : request.isTunnel() ? tunnels : plain;
    }

    private static Optional<Upstream> upstream(Map<String, String> environment, String variable) {
        String name = value(environment, variable).isPresent() ? variable : "all_proxy";
        Optional<Upstream> upstream = parse(value(environment, name).orElse(""), name.toUpperCase(Locale.ROOT));
        upstream.flatMap(Upstream::problem).ifPresent(problem -> {
            // Going round the owner's proxy could break a rule of their network, so the task does not run.
            throw new BridgeException(BridgeException.Code.INVALID_CONFIG, problem);
        });
        return upstream;
    }

    private static Optional<Upstream> parse(String text, String source) {
        return Optional.of(text.strip()).filter(written -> !written.isEmpty()).map(written -> {
            Matcher address = ADDRESS.matcher(written);
            if (!address.matches()
                    || Integer.parseInt(requireNonNullElse(address.group("port"), "80")) > 65_535
                    || written.matches("(?i)(?!http:)\\w+://.*")) {
                return new Upstream(
                        "",
                        0,
                        Optional.empty(),
                        Optional.of("the sandbox can chain only to a proxy at an http://host:port address; correct "
                                + source));
            }
            return new Upstream(
                    address.group("host"),
                    Integer.parseInt(requireNonNullElse(address.group("port"), "80")),
                    Optional.ofNullable(address.group("user")).map(OwnersProxy::basic),
                    Optional.empty());
        });
    }

    /** People write a password both with and without percent escapes. */
    public static String basic(String user) {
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
