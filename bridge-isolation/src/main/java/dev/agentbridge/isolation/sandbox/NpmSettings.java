package dev.agentbridge.isolation.sandbox;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import dev.agentbridge.internal.os.Disk;
import dev.agentbridge.isolation.network.Exits;
import dev.agentbridge.isolation.network.OwnersProxy;
import dev.agentbridge.isolation.network.Registry;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Restates the owner's {@code .npmrc} for a box. Its tokens stay outside, with a proxy of npm's own that adds them to downloads. */
final class NpmSettings {
    private static final Pattern LINE =
            Pattern.compile("(?m)^[\\h\\x{FEFF}]*([^#;=\\s][^=\\r\\n]*?)\\h*=\\h*(?:\"(.*)\"|'(.*)'|([^#;\\r\\n]*))");
    private static final Pattern REGISTRY = Pattern.compile("(@[^:]+:)?registry");
    private static final Pattern KEPT = Pattern.compile(
            "strict-ssl|offline|prefer-offline|legacy-peer-deps|ignore-scripts|audit|fund|save-exact|save-prefix|engine-strict|package-lock|lockfile-version|min-release-age|before|ca|ca\\[]");
    private static final Path CERTIFICATES = Path.of("/run/agent-bridge/node-certificates.pem");
    private static final Path CA_FILE = Path.of("/run/agent-bridge/npm-cafile.pem");

    private final BoxSetup box;
    private final List<Map.Entry<String, String>> lines = new ArrayList<>();

    private NpmSettings(BoxSetup box) {
        this.box = box;
    }

    static void restate(BoxSetup box) throws IOException {
        Path inside = box.home().path().resolve(".npmrc");
        Path users = box.environment().path("NPM_CONFIG_USERCONFIG").orElse(inside);
        NpmSettings settings = new NpmSettings(box);
        box.environment().path("NPM_CONFIG_GLOBALCONFIG").ifPresent(settings::read);
        settings.read(users);
        box.context().environment().forEach((name, value) -> {
            String key = name.toLowerCase(Locale.ROOT).replace('_', '-');
            if (key.matches("npm-config-((@[^:]+:)?registry|(https-)?proxy|noproxy|cafile)")) {
                settings.lines.add(Map.entry(key.substring("npm-config-".length()), value));
            }
        });
        box.environment().remove("NPM_CONFIG_(USERCONFIG|GLOBALCONFIG|CAFILE)");
        box.environment().removePasswords("NPM_CONFIG_.*REGISTRY");
        if (!settings.lines.isEmpty()) {
            box.home().write(inside, settings.restated());
        }
    }

    private void read(Path file) {
        LINE.matcher(Files.isRegularFile(file) ? Disk.read(file).orElse("") : "")
                .results()
                .forEach(line -> lines.add(Map.entry(
                        expand(line.group(1)),
                        expand(IntStream.of(2, 3, 4)
                                .mapToObj(line::group)
                                .filter(Objects::nonNull)
                                .collect(joining())
                                .strip()))));
    }

    private String restated() throws IOException {
        List<String> restated = new ArrayList<>();
        lines.stream()
                .filter(line -> KEPT.matcher(line.getKey()).matches()
                        || REGISTRY.matcher(line.getKey()).matches())
                .forEach(line ->
                        restated.add(line.getKey() + "=\"" + BoxEnvironment.withoutPasswords(line.getValue()) + "\""));
        restated.replaceAll(line -> line.replaceFirst("=\"(true|false|\\d+)\"$", "=$1"));
        Optional<Path> authorities = box.pathIn(get("cafile"));
        authorities.ifPresent(box.exits().certificates()::add);
        List<String> inline = lines.stream()
                .filter(line -> line.getKey().matches("ca(\\[])?"))
                .map(Map.Entry::getValue)
                .toList();
        inline.forEach(pem -> box.exits().certificates().addPem(pem.replace("\\n", "\n")));
        lines.stream()
                .filter(line -> line.getKey().matches("(.*:)?(cert|key)file"))
                .findFirst()
                .ifPresent(any -> box.leftOutFor("npm", "the client certificate in .npmrc"));
        String proxy = get("proxy");
        OwnersProxy own = OwnersProxy.of(
                proxy,
                get("https-proxy").isEmpty() ? proxy : get("https-proxy"),
                get("noproxy") + "," + box.variable("NO_PROXY"),
                "the proxy in .npmrc");
        Exits.SigningProxy inside = box.exits().signingProxy(privateRegistries(), own);
        Stream.of("proxy", "https-proxy").forEach(key -> restated.add(key + "=http://127.0.0.1:" + inside.port()));
        if (authorities.isPresent()) {
            box.home().write(CA_FILE, textOf(authorities) + inside.certificate());
            restated.add("cafile=" + CA_FILE);
        }
        if (!inside.certificate().isEmpty()) {
            box.home()
                    .write(CERTIFICATES, textOf(box.environment().path("NODE_EXTRA_CA_CERTS")) + inside.certificate());
            box.environment().set("NODE_EXTRA_CA_CERTS", CERTIFICATES.toString());
            inline.stream().findFirst().ifPresent(any -> {
                restated.replaceAll(line -> line.replaceFirst("^ca=", "ca[]="));
                restated.add("ca[]=\"" + inside.certificate().replace("\n", "\\n") + "\"");
            });
        }
        return String.join("\n", restated) + "\n";
    }

    /** A token's key names no scheme. It is sent without TLS only if the owner has a registry there that has none. */
    private List<Registry> privateRegistries() {
        List<String> named = lines.stream()
                .filter(line -> REGISTRY.matcher(line.getKey()).matches())
                .map(Map.Entry::getValue)
                .toList();
        Stream<Optional<Registry>> byKey = lines.stream()
                .map(Map.Entry::getKey)
                .filter(key -> key.matches("//.+:(_authToken|_auth|_password)"))
                .map(key -> key.substring(0, key.lastIndexOf(':')))
                .distinct()
                .map(place -> {
                    boolean plain = named.stream()
                            .anyMatch(address -> (address + "/").startsWith("http://" + place.split("/", -1)[2] + "/"));
                    return Registry.at((plain ? "http:" : "https:") + place, signIn(place));
                });
        return Stream.concat(byKey, named.stream().map(address -> Registry.at(address, Map.of())))
                .flatMap(Optional::stream)
                .filter(Registry::isPrivate)
                .toList();
    }

    private Map<String, String> signIn(String place) {
        if (!get(place + ":_authToken").isEmpty()) {
            return Map.of("Authorization", "Bearer " + get(place + ":_authToken"));
        }
        if (!get(place + ":_auth").isEmpty()) {
            return Map.of("Authorization", "Basic " + get(place + ":_auth"));
        }
        try {
            String password = new String(Base64.getDecoder().decode(get(place + ":_password")), UTF_8);
            return password.isEmpty()
                    ? Map.of()
                    : Map.of("Authorization", Registry.basic(get(place + ":username"), password));
        } catch (IllegalArgumentException notBase64) {
            box.context()
                    .warn("the _password for " + place + " in .npmrc is not in Base64, so the sandbox cannot use it");
            return Map.of();
        }
    }

    /** npm takes "false" and "null" for no value. */
    private String get(String key) {
        return lines.stream()
                .filter(line -> line.getKey().equals(key))
                .map(Map.Entry::getValue)
                .reduce("", (earlier, later) -> later)
                .replaceFirst("^(false|null)$", "");
    }

    private String expand(String text) {
        return Pattern.compile("\\$\\{(\\w+)\\??}")
                .matcher(text)
                .replaceAll(name -> Matcher.quoteReplacement(
                        box.context().ownerEnvironment().getOrDefault(name.group(1), "")));
    }

    private static String textOf(Optional<Path> certificates) {
        return certificates
                .filter(Files::isRegularFile)
                .flatMap(Disk::read)
                .map(text -> text + "\n")
                .orElse("");
    }
}
