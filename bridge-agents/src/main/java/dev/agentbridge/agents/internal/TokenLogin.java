package dev.agentbridge.agents.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.agentbridge.spi.Login;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Base64;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * A JSON login file in which each top-level object with a refresh token is one account. Immutable.
 *
 * @param refresh the field with the token that works only once
 * @param access the field with the token that expires
 * @param alsoRefreshed the other fields that a refresh changes, in the account or at the top level
 * @param notLent top-level fields with tokens that would not come back
 */
public record TokenLogin(Path file, String refresh, String access, List<String> alsoRefreshed, List<String> notLent)
        implements Login {
    /** The agents refresh up to five minutes early. */
    private static final Duration MARGIN = Duration.ofMinutes(10);

    private static final List<String> ACCOUNT_FIELDS = List.of("account_id", "accountId");

    @Override
    public String lend(String owners) {
        return Json.read(owners) instanceof ObjectNode login ? Json.write(login.remove(notLent)) : "{}";
    }

    @Override
    public Optional<String> takeBack(String owners, String copy) {
        JsonNode login = Json.read(owners);
        JsonNode theirs = Json.read(copy);
        List<String> refreshed = accounts(login)
                .map(Map.Entry::getKey)
                .filter(name -> wasRefreshed(login.path(name), theirs.path(name)))
                .toList();
        if (refreshed.isEmpty()) {
            return Optional.empty();
        }
        refreshed.forEach(name -> take(login.path(name), theirs.path(name)));
        take(login, theirs);
        return Optional.of(Json.write(login));
    }

    @Override
    public Optional<Instant> refreshDue(String owners) {
        return accounts(Json.read(owners))
                .map(Map.Entry::getValue)
                .flatMap(account -> expiry(account).stream())
                .map(expiry -> expiry.minus(MARGIN))
                .min(Comparator.naturalOrder());
    }

    private Stream<Map.Entry<String, JsonNode>> accounts(JsonNode login) {
        return login.propertyStream()
                .filter(entry -> !notLent.contains(entry.getKey())
                        && !Json.text(entry.getValue(), refresh).isEmpty());
    }

    private boolean wasRefreshed(JsonNode ours, JsonNode theirs) {
        return Stream.of(refresh, access)
                        .noneMatch(field -> Json.text(theirs, field).isEmpty())
                && Stream.of(refresh, access)
                        .anyMatch(field -> !ours.path(field).equals(theirs.path(field)))
                && ACCOUNT_FIELDS.stream()
                        .allMatch(field ->
                                !ours.hasNonNull(field) || ours.path(field).equals(theirs.path(field)))
                && claims(ours).path("sub").equals(claims(theirs).path("sub"));
    }

    private void take(JsonNode ours, JsonNode theirs) {
        Stream.concat(Stream.of(refresh, access), alsoRefreshed.stream())
                .filter(field -> ours.has(field)
                        && ours.path(field).getNodeType() == theirs.path(field).getNodeType())
                .forEach(field -> ((ObjectNode) ours).set(field, theirs.path(field)));
    }

    /** An expiry of zero marks a token that is never refreshed. */
    private Optional<Instant> expiry(JsonNode account) {
        return Stream.of(
                        account.path("expiresAt").asLong(),
                        account.path("expires").asLong(),
                        claims(account).path("exp").asLong() * 1000)
                .filter(millis -> millis > 0)
                .findFirst()
                .map(Instant::ofEpochMilli);
    }

    /** What the access token says of itself, if it is a JSON Web Token. */
    private JsonNode claims(JsonNode account) {
        String[] parts = Json.text(account, access).split("\\.", -1);
        try {
            return parts.length == 3
                    ? Json.read(new String(Base64.getUrlDecoder().decode(parts[1]), UTF_8))
                    : Json.object();
        } catch (IllegalArgumentException opaque) {
            return Json.object();
        }
    }
}
