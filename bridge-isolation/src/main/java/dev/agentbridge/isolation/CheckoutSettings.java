package dev.agentbridge.isolation;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.agentbridge.internal.os.Disk;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** What decides, besides a commit, which files git writes for it and with which bytes. */
final class CheckoutSettings {
    private static final String OWN_ATTRIBUTES = "core.attributesfile\n";

    private CheckoutSettings() {}

    /** A text that changes whenever any of that does. */
    static String of(Checkout checkout, Map<String, String> environment) {
        List<String> config = checkout.git().fields(UTF_8, "config", "-z", "--path", "--get-regexp", "^core\\.");
        Path userAttributes = config.stream()
                .filter(entry -> entry.startsWith(OWN_ATTRIBUTES))
                .reduce((earlier, later) -> later)
                .map(entry -> checkout.top().resolve(entry.substring(OWN_ATTRIBUTES.length())))
                .orElseGet(() -> Optional.ofNullable(environment.get("XDG_CONFIG_HOME"))
                        .filter(folder -> !folder.isEmpty())
                        .map(Path::of)
                        .orElseGet(() -> Path.of(environment.getOrDefault("HOME", ""), ".config"))
                        .resolve("git/attributes"));
        Stream<String> files = Stream.of(
                        userAttributes,
                        checkout.commonDirectory().resolve("info/attributes"),
                        checkout.gitDirectory().resolve("info/sparse-checkout"))
                .map(file -> Files.isRegularFile(file) ? Disk.read(file).orElse("") : "");
        return Stream.of(Stream.of(checkout.commonDirectory().toString()), config.stream(), files)
                .flatMap(parts -> parts)
                .collect(Collectors.joining("\0"));
    }
}
