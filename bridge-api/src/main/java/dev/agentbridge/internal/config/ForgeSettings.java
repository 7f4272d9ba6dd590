package dev.agentbridge.internal.config;

import java.net.URI;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.regex.Pattern;

/** The configuration's {@code forge}: its kind, and the address of its API. */
public record ForgeSettings(String type, URI api) {
    static Optional<ForgeSettings> read(Section section) {
        Optional<String> type = section.text("type");
        Optional<String> api =
                section.text("api").map(address -> address.strip().replaceFirst("/+$", ""));
        if (type.isPresent() != api.isPresent()) {
            section.report(type.isPresent() ? "api" : "type", "is needed too");
        }
        Predicate<String> isAddress = Pattern.compile("https?://[A-Za-z0-9.-]+(:\\d{1,5})?(/[\\w.~/-]*)?")
                .asMatchPredicate();
        api.filter(isAddress.negate())
                .ifPresent(any -> section.report(
                        "api", "must be an address such as https://git.example.org/api/v1, with no password in it"));
        return type.flatMap(name -> api.filter(isAddress).map(address -> new ForgeSettings(name, URI.create(address))));
    }
}
