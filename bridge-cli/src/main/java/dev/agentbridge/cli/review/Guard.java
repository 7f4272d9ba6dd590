package dev.agentbridge.cli.review;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import com.sun.net.httpserver.Headers;
import com.sun.net.httpserver.HttpExchange;
import java.io.IOException;
import java.net.URI;
import java.security.MessageDigest;
import java.security.SecureRandom;
import java.util.HexFormat;
import java.util.List;

/** Keeps out other programs on this machine, and other sites in the owner's browser. Immutable. */
final class Guard {
    static final int LARGEST_BODY = 256 * 1024;

    private final String host;
    private final String token;

    Guard(int port) {
        byte[] secret = new byte[32];
        new SecureRandom().nextBytes(secret);
        this.host = "127.0.0.1:" + port;
        this.token = HexFormat.of().formatHex(secret);
    }

    /** The token is in the fragment, which a browser puts in no request. A cookie would reach every port of this host. */
    URI address() {
        return URI.create(origin() + "/#token=" + token);
    }

    /** The host stops DNS rebinding, and the origin stops other sites. A browser leaves the origin out only of a GET. */
    void requireOwnSite(HttpExchange exchange) {
        Headers headers = exchange.getRequestHeaders();
        List<String> origins = headers.get("Origin");
        boolean ownOrigin =
                origins == null ? exchange.getRequestMethod().equals("GET") : origins.equals(List.of(origin()));
        if (!ownOrigin || !List.of(host).equals(headers.get("Host"))) {
            throw new Rejection(403, "Only the page at " + origin() + " may ask that.");
        }
    }

    /** Whether the owner has typed the other name of this address. The page then moves to its own, and the browser takes the token along. */
    boolean isForLocalhost(HttpExchange exchange) {
        return exchange.getRequestMethod().equals("GET")
                && exchange.getRequestURI().getRawPath().equals("/")
                && host.replace("127.0.0.1", "localhost")
                        .equalsIgnoreCase(exchange.getRequestHeaders().getFirst("Host"));
    }

    void requireToken(HttpExchange exchange) {
        String given = requireNonNullElse(exchange.getRequestHeaders().getFirst("Authorization"), "");
        if (!MessageDigest.isEqual(("Bearer " + token).getBytes(UTF_8), given.getBytes(UTF_8))) {
            throw new Rejection(401, "Open the whole address that was printed in your terminal.");
        }
    }

    static byte[] boundedBody(HttpExchange exchange) throws IOException {
        byte[] body = exchange.getRequestBody().readNBytes(LARGEST_BODY + 1);
        if (body.length > LARGEST_BODY) {
            throw new Rejection(413, "The request is larger than " + LARGEST_BODY + " bytes.");
        }
        return body;
    }

    String origin() {
        return "http://" + host;
    }
}
