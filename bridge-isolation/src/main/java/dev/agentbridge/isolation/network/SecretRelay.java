package dev.agentbridge.isolation.network;

import java.io.IOException;
import java.net.URI;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import javax.net.ssl.SSLException;

/** Passes a box's requests on to one server, and adds a secret to those that may have it. Nothing is buffered. Thread-safe. */
final class SecretRelay implements Exit {
    /** A server could take such a path for one outside the base. */
    private static final Pattern AMBIGUOUS_PATH =
            Pattern.compile("(?i).*(?:/|%2f)(?:\\.|%2e){1,2}(?:$|/|%2f).*|.*(?:[\\\\;]|%5c|%25).*");

    /** The secret of one server. Thread-safe. */
    interface Secret {
        /** Whether a request may have it. The path is what follows the server's base, without its first slash. */
        boolean isFor(String method, String path);

        /** What the client is told about any other request. */
        Rejection refusal(String method, String path);

        Map<String, String> headersFor(ProxyRequest request) throws IOException;

        /** Called when the server has not accepted it. */
        default void rejected() {}
    }

    private final URI base;
    private final String host;
    private final int port;
    private final Secret secret;
    private final OwnersProxy ownersProxy;
    private final Certificates certificates;
    private final Optional<URI> addressInside;

    /** The address inside is empty if the client takes this for the server itself. */
    SecretRelay(
            URI base, Secret secret, OwnersProxy ownersProxy, Certificates certificates, Optional<URI> addressInside) {
        this.base = base;
        this.host = base.getHost().toLowerCase(Locale.ROOT);
        this.port = base.getPort() >= 0 ? base.getPort() : hasTls(base) ? 443 : 80;
        this.secret = secret;
        this.ownersProxy = ownersProxy;
        this.certificates = certificates;
        this.addressInside = addressInside;
    }

    static boolean hasTls(URI address) {
        return "https".equalsIgnoreCase(address.getScheme());
    }

    @Override
    public void serve(Call call) throws IOException {
        serve(call, read(call));
    }

    /** Serves a request that was addressed to the relay. */
    void serve(Call call, ProxyRequest addressed) throws IOException {
        ProxyRequest request = new ProxyRequest(
                addressed.method(), host, port, addressed.path(), addressed.headers(), addressed.bodyLength());
        if (!covers(request)) {
            throw secret.refusal(request.method(), pathOf(request));
        }
        passOn(call, request, true);
    }

    ProxyRequest read(Call call) throws IOException {
        return ProxyRequest.readFor(host, port, call.client().in())
                .orElseThrow(() -> new Rejection(400, "The sandbox's relay does not understand this request"));
    }

    boolean isOnHostOf(ProxyRequest request) {
        return request.host().equals(host) && request.port() == port && request.isTunnel() == hasTls(base);
    }

    private String basePath() {
        return base.getRawPath().replaceFirst("/*$", "/");
    }

    private boolean covers(ProxyRequest request) {
        String path = pathOf(request);
        return path.startsWith(basePath())
                && !AMBIGUOUS_PATH.matcher(path).matches()
                && secret.isFor(request.method(), path.substring(basePath().length()));
    }

    Optional<Integer> plainLoopbackPort() {
        return Optional.of(port).filter(any -> !hasTls(base) && LocalAddresses.isWrittenAsLoopback(host));
    }

    /** Passes a request on to a host that may have several registries, with the password of the nearest one that covers it, or with none. */
    static void passOn(Call call, ProxyRequest request, List<SecretRelay> onHost) throws IOException {
        Optional<SecretRelay> registry =
                onHost.stream().filter(relay -> relay.covers(request)).max(Comparator.comparing(SecretRelay::basePath));
        registry.orElse(onHost.get(0)).passOn(call, request, registry.isPresent());
    }

    private void passOn(Call call, ProxyRequest request, boolean withSecret) throws IOException {
        Connection client = call.client();
        ProxyRequest outgoing = withSecret ? request.withHeaders(secret.headersFor(request)) : request;
        Optional<OwnersProxy.Upstream> upstream =
                ownersProxy.upstreamFor(hasTls(base) ? ProxyRequest.tunnel(host, port) : request);
        Connection dialled = call.dial(request, upstream);
        Connection server = hasTls(base) ? secure(call, dialled, upstream) : dialled;
        server.send(
                upstream.isPresent() && !hasTls(base)
                        ? outgoing.headForProxy(upstream.get().authorization())
                        : outgoing.headForServer());
        call.upload(server, () -> request.copyBody(client.in(), server.out()));
        String head;
        do {
            head = ProxyRequest.readHead(server.in());
            client.send(forClient(head));
        } while (head.matches("(?s)HTTP/\\S+ 1.*"));
        if (withSecret && head.matches("(?s)HTTP/\\S+ 401.*")) {
            secret.rejected();
        }
        server.copyTo(client);
    }

    private Connection secure(Call call, Connection server, Optional<OwnersProxy.Upstream> upstream)
            throws IOException {
        if (upstream.isPresent()) {
            server.send(
                    ProxyRequest.tunnel(host, port).headForProxy(upstream.get().authorization()));
            String head = ProxyRequest.readHead(server.in());
            if (!FilteringProxy.isSuccess(head)) {
                throw new Rejection(
                        502,
                        "The owner's proxy refused " + host + ": "
                                + head.lines().findFirst().orElse(""));
            }
        }
        try {
            return server.asTlsClient(certificates.trust(), host, port);
        } catch (SSLException e) {
            throw call.lacking("the sandbox's relay cannot trust " + host
                    + "; name its authority's certificate in SSL_CERT_FILE (" + e.getMessage() + ")");
        }
    }

    /** A session's cookie is as good as the password. A redirect within the server has to come back here, and a connection serves one request. */
    private String forClient(String head) {
        String origin = "(?im)^(Location: *)" + base.getScheme() + "://" + Pattern.quote(host) + "(?::" + port + ")?/";
        String restated = head.replaceAll("(?im)^(Set-Cookie|Connection|Keep-Alive):.*\\R", "")
                .replaceFirst("\\R", "\r\nConnection: close\r\n");
        return addressInside
                .map(inside -> restated.replaceFirst(origin, "$1" + inside.resolve("/")))
                .orElse(restated);
    }

    private static String pathOf(ProxyRequest request) {
        return request.path().replaceFirst("\\?.*", "");
    }
}
