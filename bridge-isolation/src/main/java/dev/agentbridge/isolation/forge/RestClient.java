package dev.agentbridge.isolation.forge;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import dev.agentbridge.internal.json.Json;
import dev.agentbridge.internal.os.Platform;
import dev.agentbridge.isolation.network.Certificates;
import dev.agentbridge.isolation.network.OwnersProxy;
import dev.agentbridge.model.BridgeException;
import dev.agentbridge.model.Durations;
import dev.agentbridge.spi.Supervision;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.ProxySelector;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Calls one forge's API with a token. It follows no redirect and no link, so the token goes nowhere else. Not thread-safe. */
final class RestClient {
    private static final Duration ANSWER_TIME = Duration.ofMinutes(1);
    private static final Duration LONGEST_WAIT = Duration.ofMinutes(5);
    private static final Duration LOOK_AGAIN = Duration.ofMillis(100);
    private static final int MOST_TRIES = 3;
    private static final int MOST_PAGES = 200;

    /** The statuses with which a forge hides or refuses what a token may not have. */
    private static final Set<Integer> NOT_ALLOWED = Set.of(403, 404);

    private final URI api;
    private final String token;
    private final Supervision supervision;
    private final HttpClient http;
    private Duration waited = Duration.ZERO;

    RestClient(URI api, String token, Map<String, String> environment, Supervision supervision) {
        this.api = api;
        this.token = token;
        this.supervision = supervision;
        HttpClient.Builder client =
                HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).connectTimeout(ANSWER_TIME);
        OwnersProxy.of(environment)
                .upstreamFor(api)
                .ifPresent(proxy -> client.proxy(ProxySelector.of(new InetSocketAddress(proxy.host(), proxy.port()))));
        if (api.getScheme().equals("https")) {
            Certificates authorities = new Certificates();
            Stream.of("SSL_CERT_FILE", "GIT_SSL_CAINFO")
                    .map(environment::get)
                    .filter(Objects::nonNull)
                    .map(Path::of)
                    .forEach(authorities::add);
            try {
                client.sslContext(authorities.trust());
            } catch (IOException e) {
                throw failure("cannot read the trusted certificates: " + e.getMessage());
            }
        }
        this.http = client.build();
    }

    /** The first of these variables that has a value. */
    static String token(Map<String, String> environment, String... variables) {
        String token = Stream.of(variables)
                .map(name -> environment.getOrDefault(name, "").strip())
                .filter(value -> !value.isEmpty())
                .findFirst()
                .orElse("");
        if (!token.matches("[!-~]+")) {
            throw new BridgeException(
                    BridgeException.Code.INVALID_CONFIG,
                    "there is no token for the forge; set " + variables[0] + " to one");
        }
        return token;
    }

    static BridgeException failure(String message) {
        return new BridgeException(BridgeException.Code.FORGE, message);
    }

    /** The permission is what the token needs for it, in the forge's words. */
    JsonNode get(String path, String permission) {
        return send("GET", path, null, permission);
    }

    /** Every item of a list, whose pages are fetched as the stream is read. The path ends in a query. */
    Stream<JsonNode> list(String path, String permission) {
        record Page(int number, HttpResponse<String> response) {}
        IntFunction<Page> fetch = number ->
                new Page(number, exchange("GET", URI.create(api + path + "&page=" + number), null, permission));
        UnaryOperator<@Nullable Page> next = page -> {
            if (page == null
                    || !page.response().headers().firstValue("Link").orElse("").contains("rel=\"next\"")) {
                return null;
            }
            if (page.number() == MOST_PAGES) {
                throw failure(
                        "the list at " + path + " has more than " + MOST_PAGES + " pages, which is too long to read");
            }
            return fetch.apply(page.number() + 1);
        };
        return Stream.iterate(fetch.apply(1), Objects::nonNull, next)
                .flatMap(page -> parse(requireNonNull(page).response()).valueStream());
    }

    JsonNode send(String method, String path, @Nullable JsonNode body, String permission) {
        return parse(exchange(method, URI.create(api + path).normalize(), body, permission));
    }

    /** Only a request that changes nothing is repeated after a failure, since any other may have taken effect. */
    private HttpResponse<String> exchange(String method, URI address, @Nullable JsonNode body, String permission) {
        HttpRequest request = HttpRequest.newBuilder(address)
                .method(
                        method,
                        body == null
                                ? HttpRequest.BodyPublishers.noBody()
                                : HttpRequest.BodyPublishers.ofString(Json.write(body)))
                .headers(
                        "Authorization",
                        "Bearer " + token,
                        "Accept",
                        "application/json",
                        "Content-Type",
                        "application/json",
                        "User-Agent",
                        "agent-bridge")
                .build();
        String call = method + " " + address.getRawPath();
        for (int tries = 1; ; ) {
            boolean mayRepeat = method.equals("GET") && tries < MOST_TRIES;
            try {
                HttpResponse<String> response = await(request);
                Optional<Duration> limit = rateLimit(response);
                if (limit.isPresent()) {
                    pause(limit.get(), "the forge's rate limit");
                    continue;
                }
                if (response.statusCode() / 100 == 2) {
                    return response;
                }
                if (response.statusCode() < 500 || !mayRepeat) {
                    throw refusal(call, response, permission);
                }
            } catch (IOException e) {
                if (!mayRepeat) {
                    throw failure("cannot reach " + api + " for " + call + " (" + e
                            + "); check forge.api and the network, and try again");
                }
            }
            pause(Duration.ofSeconds(tries++), "the forge to recover");
        }
    }

    private HttpResponse<String> await(HttpRequest request) throws IOException {
        CompletableFuture<HttpResponse<String>> answer = http.sendAsync(request, HttpResponse.BodyHandlers.ofString());
        for (long end = System.nanoTime() + ANSWER_TIME.toNanos();
                System.nanoTime() - end < 0 && !supervision.isStopped(); ) {
            try {
                return answer.get(LOOK_AGAIN.toMillis(), TimeUnit.MILLISECONDS);
            } catch (TimeoutException notYet) {
                // Look whether the caller still wants it.
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
            } catch (ExecutionException e) {
                throw e.getCause() instanceof IOException cause ? cause : new IOException(e.getCause());
            }
        }
        answer.cancel(true);
        requireWanted();
        throw new IOException("no answer within a minute");
    }

    private static Optional<Duration> rateLimit(HttpResponse<String> response) {
        Function<String, Optional<Long>> number = name -> response.headers()
                .firstValue(name)
                .filter(value -> value.matches("\\d{1,12}"))
                .map(Long::valueOf);
        boolean isSpent = number.apply("x-ratelimit-remaining").equals(Optional.of(0L));
        if (response.statusCode() != 429
                && !(response.statusCode() == 403
                        && (isSpent
                                || number.apply("retry-after").isPresent()
                                || response.body().contains("rate limit")))) {
            return Optional.empty();
        }
        long seconds = number.apply("retry-after")
                .or(() -> number.apply("x-ratelimit-reset")
                        .filter(any -> isSpent)
                        .map(reset -> reset - Instant.now().getEpochSecond()))
                .orElse(60L);
        return Optional.of(Duration.ofSeconds(Math.max(1, seconds)));
    }

    private void pause(Duration time, String subject) {
        waited = waited.plus(time);
        if (waited.compareTo(LONGEST_WAIT) > 0) {
            throw new BridgeException(
                    BridgeException.Code.BUDGET,
                    "waiting for " + subject + " would take over " + Durations.format(LONGEST_WAIT) + "; try again in "
                            + Durations.format(time));
        }
        supervision.report("waiting " + Durations.format(time) + " for " + subject);
        for (long end = System.nanoTime() + time.toNanos(); System.nanoTime() - end < 0; Platform.pause(LOOK_AGAIN)) {
            requireWanted();
        }
    }

    private void requireWanted() {
        if (supervision.isStopped()) {
            throw new BridgeException(BridgeException.Code.CANCELED, "stopped before the forge had answered");
        }
    }

    private BridgeException refusal(String call, HttpResponse<String> response, String permission) {
        JsonNode error = Json.read(response.body());
        String said = (error.path("message").asText() + " "
                        + String.join(" ", error.path("errors").findValuesAsText("message")))
                .strip()
                .replace(token, "[masked]");
        int status = response.statusCode();
        String cure = status == 401
                ? "the token is wrong or has expired"
                : NOT_ALLOWED.contains(status)
                        ? "check that it exists, and that the token has " + permission
                        : status / 100 == 3 ? "if the repository has moved, correct the remote's address" : "try again";
        return failure("the forge answered " + status + " to " + call
                + (said.isEmpty() ? "" : " (" + said.substring(0, Math.min(said.length(), 300)) + ")") + "; " + cure);
    }

    private JsonNode parse(HttpResponse<String> response) {
        JsonNode json = Json.read(response.body());
        if (!json.isContainerNode() && !json.isNull()) {
            throw failure(
                    api
                            + " did not answer with JSON; check that forge.api is the address of the API, and not of its web pages");
        }
        return json;
    }
}
