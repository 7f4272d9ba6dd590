package dev.agentbridge.agents.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.agentbridge.spi.KeyRelay;
import dev.agentbridge.spi.Login;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Base64;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * A JSON login file. An account in it is an object with a refresh token: a top-level one, or the whole file. Immutable.
 *
 * @param refreshField the field with the token that stays outside
 * @param accessField the field with the token that expires
 * @param lent tells by their names the top-level fields that the run uses
 * @param refreshed tells those of them that the refresh is about
 */
public record TokenLogin(
        Path file,
        String refreshField,
        String accessField,
        Predicate<String> lent,
        Predicate<String> refreshed,
        Refresh refresh)
        implements Login {
    private static final List<String> EXPIRY_FIELDS = List.of("expiresAt", "expires", "expiry_date");

    /** An unsigned JSON Web Token whose claims are {@code {"exp":1}}. */
    private static final String EXPIRED_TOKEN = "e30.eyJleHAiOjF9.e30";

    public TokenLogin(Path file, String refreshField, String accessField, Predicate<String> lent, Refresh refresh) {
        this(file, refreshField, accessField, lent, lent, refresh);
    }

    /** A token that never expires is used as it is, under whichever name it is stored. */
    @Override
    public String lend(String owners) {
        ObjectNode login = only(lent, owners);
        accounts(login)
                .filter(account -> expiry(account).isPresent() || !account.has("expires"))
                .forEach(account -> account.put(refreshField, KeyRelay.PLACEHOLDER));
        return Json.write(login);
    }

    /** Of several accounts, the one in use has the latest token. */
    @Override
    public Optional<Instant> expiry(String owners) {
        return accounts(only(refreshed, owners))
                .flatMap(account -> expiry(account).stream())
                .max(Comparator.naturalOrder());
    }

    @Override
    public String expire(String owners) {
        ObjectNode login = only(refreshed, owners);
        accounts(login).filter(account -> expiry(account).isPresent()).forEach(account -> {
            List<String> fields = EXPIRY_FIELDS.stream().filter(account::has).toList();
            fields.forEach(field -> account.put(field, 1));
            if (fields.isEmpty()) {
                account.put(accessField, EXPIRED_TOKEN);
            }
        });
        return Json.write(login);
    }

    @Override
    public Optional<String> takeBack(String owners, String copy) {
        ObjectNode theirs = only(refreshed, copy);
        if (!(Json.read(owners) instanceof ObjectNode login) || accounts(theirs).noneMatch(this::isFresh)) {
            return Optional.empty();
        }
        theirs.forEachEntry((name, value) -> {
            if (!value.isNull() && (!value.has(refreshField) || isFresh(value))) {
                login.set(name, value);
            }
        });
        return Optional.of(Json.write(login));
    }

    private static ObjectNode only(Predicate<String> fields, String text) {
        ObjectNode used = Json.object();
        Json.read(text)
                .propertyStream()
                .filter(field -> fields.test(field.getKey()))
                .forEach(field -> used.set(field.getKey(), field.getValue()));
        return used;
    }

    private Stream<ObjectNode> accounts(ObjectNode login) {
        return Stream.concat(Stream.of(login), login.valueStream())
                .filter(account -> !Json.text(account, refreshField).isEmpty())
                .map(ObjectNode.class::cast);
    }

    private boolean isFresh(JsonNode account) {
        return expiry(account).filter(Instant.now()::isBefore).isPresent();
    }

    /** An expiry of zero marks a token that is never refreshed. */
    private Optional<Instant> expiry(JsonNode account) {
        return Stream.concat(
                        EXPIRY_FIELDS.stream().map(field -> account.path(field).asLong()),
                        Stream.of(claims(account).path("exp").asLong() * 1000))
                .filter(millis -> millis > 0)
                .findFirst()
                .map(Instant::ofEpochMilli);
    }

    /** What the access token says of itself, if it is a JSON Web Token. */
    private JsonNode claims(JsonNode account) {
        String[] parts = Json.text(account, accessField).split("\\.", -1);
        try {
            return parts.length == 3
                    ? Json.read(new String(Base64.getUrlDecoder().decode(parts[1]), UTF_8))
                    : Json.object();
        } catch (IllegalArgumentException opaque) {
            return Json.object();
        }
    }
}
