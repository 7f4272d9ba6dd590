package dev.agentbridge.isolation.sandbox;

import static dev.agentbridge.isolation.sandbox.XmlElement.element;

import dev.agentbridge.internal.os.Platform;
import dev.agentbridge.isolation.network.Exits;
import dev.agentbridge.isolation.network.OwnersProxy;
import dev.agentbridge.isolation.network.Registry;
import java.net.URI;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import javax.xml.stream.XMLStreamException;

/**
 * The owner's Maven settings, restated for a box. Servers, proxies and properties hold passwords, so they are left out, and the relay
 * and the box's proxy take their place. Immutable.
 */
final class MavenSettings {
    private static final String CACHE_ID = "agent-bridge-cache";
    /** Before it imports a BOM, Maven 3.8 moves each repository that it finds under its own id behind those that mirrors have renamed. */
    private static final String CACHE_MIRROR_ID = CACHE_ID + "-mirror";

    private static final List<String> REPOSITORIES =
            List.of("repositories/repository", "pluginRepositories/pluginRepository");

    /** The user's settings, and then the installation's. */
    private final XmlElement all;

    private final MavenPasswords passwords;
    private final OwnersProxy proxy;

    private MavenSettings(XmlElement all, MavenPasswords passwords, OwnersProxy fallback) {
        this.all = all;
        this.passwords = passwords;
        // Maven uses a proxy for plain HTTP for HTTPS too, if that has none.
        Optional<XmlElement> plain = activeProxy("http");
        Optional<XmlElement> tunnels = activeProxy("https").or(() -> plain);
        this.proxy = tunnels.map(found -> OwnersProxy.of(
                        plain.map(this::address).orElse(""),
                        address(found),
                        found.text("nonProxyHosts"),
                        "the proxy in Maven's settings.xml"))
                .orElse(fallback);
    }

    /**
     * @param files the settings files, strongest first
     * @param environment the owner's, which the files may refer to
     * @param javaProxy the proxy that Maven uses if the files name none
     */
    static MavenSettings read(
            List<Path> files, Map<String, String> environment, OwnersProxy javaProxy, Consumer<String> warnings) {
        Path home = Platform.home(environment);
        Map<String, String> values = new HashMap<>(Map.of("user.home", home.toString()));
        environment.forEach((name, value) -> values.put("env." + name, value));
        XmlElement all = element("settings", files.stream().flatMap(file -> read(file, warnings).children().stream()));
        all.all("profiles/profile/properties")
                .flatMap(properties -> properties.children().stream())
                .forEach(property -> values.putIfAbsent(property.name(), expand(property.text(), values)));
        XmlElement security = read(home.resolve(".m2/settings-security.xml"), warnings);
        String moved = security.text("relocation");
        return new MavenSettings(
                expand(all, values),
                new MavenPasswords((moved.isEmpty() ? security : read(home.resolve(moved), warnings)).text("master")),
                javaProxy);
    }

    /** The root of one of Maven's files, which is empty if it cannot be read. */
    static XmlElement read(Path file, Consumer<String> warnings) {
        try {
            return XmlElement.read(file);
        } catch (XMLStreamException e) {
            warnings.accept(file + " does not apply in the sandbox, since it is not valid XML: "
                    + String.valueOf(e.getMessage()).replace('\n', ' '));
            return element("", "");
        }
    }

    boolean hasServers() {
        return all.all("servers/server").findAny().isPresent();
    }

    boolean hasProperties() {
        return all.all("profiles/profile/properties").findAny().isPresent();
    }

    Optional<Path> localRepository() {
        return Optional.of(all.text("localRepository"))
                .filter(path -> path.startsWith("/"))
                .map(Path::of);
    }

    /** The mirrors and repositories that are folders on this machine. */
    List<Path> folders() {
        return Stream.concat(
                        all.all("mirrors/mirror"), all.all("profiles/profile").flatMap(MavenSettings::repositoriesOf))
                .map(repository -> repository.text("url"))
                .filter(address -> address.startsWith("file:/"))
                .map(address -> Path.of(address.substring("file:".length())))
                .toList();
    }

    /**
     * @param project the owner's POM, whose repositories get the passwords with their ids. A task's POM could send those anywhere
     * @param cache a directory to download from first. A mirror of its own keeps the owner's from replacing it
     */
    String restated(Exits exits, XmlElement project, Optional<Path> cache) {
        Map<Registry, URI> relays = new HashMap<>();
        UnaryOperator<XmlElement> relayed = element -> registry(element)
                .map(registry -> element.with(element(
                        "url",
                        (registry.isPrivate()
                                        ? relays.computeIfAbsent(registry, any -> exits.relay(registry, proxy))
                                        : registry.base())
                                .toString())))
                .orElse(element)
                .without("properties");
        Stream<XmlElement> ofProject = repositoriesOf(withProperties(project))
                .filter(repository ->
                        registry(repository).filter(Registry::isPrivate).isPresent()
                                && !isMirrored(repository.text("id")))
                .map(repository -> mirror(repository.text("id"), repository.text("id"), repository.text("url")))
                .distinct();
        Stream<XmlElement> mirrors =
                Stream.concat(all.all("mirrors/mirror"), ofProject).map(relayed);
        Stream<XmlElement> profiles = all.all("profiles/profile").map(profile -> profile.map(relayed));
        return element(
                        "settings",
                        Stream.concat(
                                Stream.of("localRepository", "offline")
                                        .flatMap(name -> all.all(name).limit(1)),
                                Stream.of(
                                        element("pluginGroups", all.all("pluginGroups/pluginGroup")),
                                        element("proxies", boxProxies(exits.proxy(proxy))),
                                        element(
                                                "mirrors",
                                                Stream.concat(
                                                        cache.stream()
                                                                .map(folder -> mirror(
                                                                        CACHE_MIRROR_ID, CACHE_ID, "file://" + folder)),
                                                        mirrors)),
                                        // Maven tries the repositories of the last profile first.
                                        element(
                                                "profiles",
                                                Stream.concat(
                                                        profiles, cache.stream().map(MavenSettings::cacheProfile))),
                                        element(
                                                "activeProfiles",
                                                Stream.concat(
                                                        all.all("activeProfiles/activeProfile"),
                                                        cache.stream()
                                                                .map(any -> element("activeProfile", CACHE_ID)))))))
                .xml();
    }

    /** A mirror or a repository, with the password of the server that has its id. */
    private Optional<Registry> registry(XmlElement element) {
        Map<String, String> headers = new HashMap<>();
        all.all("servers/server")
                .filter(server -> server.text("id").equals(element.text("id")))
                .findFirst()
                .ifPresent(server -> {
                    if (!server.text("password").isEmpty()) {
                        headers.put(
                                "Authorization",
                                Registry.basic(server.text("username"), passwords.plain(server.text("password"))));
                    }
                    server.all("configuration/httpHeaders/property")
                            .forEach(header -> headers.put(header.text("name"), header.text("value")));
                });
        return Registry.at(element.text("url"), headers);
    }

    private boolean isMirrored(String id) {
        return all.all("mirrors/mirror")
                .map(mirror -> List.of(mirror.text("mirrorOf").split("\\s*,\\s*")))
                .anyMatch(covered -> !covered.contains("!" + id)
                        && Stream.of(id, "*", "external:*").anyMatch(covered::contains));
    }

    private Optional<XmlElement> activeProxy(String protocol) {
        return all.all("proxies/proxy")
                .filter(found -> !found.text("active").equals("false"))
                .filter(found ->
                        protocol.equalsIgnoreCase(found.text("protocol").isEmpty() ? "http" : found.text("protocol")))
                .findFirst();
    }

    private String address(XmlElement found) {
        return JavaOptions.proxyAddress(
                found.text("host"),
                found.text("port").isEmpty() ? "8080" : found.text("port"),
                found.text("username"),
                passwords.plain(found.text("password")));
    }

    private static Stream<XmlElement> repositoriesOf(XmlElement profileOrProject) {
        return Stream.concat(
                REPOSITORIES.stream().flatMap(profileOrProject::all),
                profileOrProject.all("profiles/profile").flatMap(MavenSettings::repositoriesOf));
    }

    private static Stream<XmlElement> boxProxies(int port) {
        return Stream.of("http", "https")
                .map(protocol -> element(
                        "proxy",
                        element("id", "agent-bridge-" + protocol),
                        element("protocol", protocol),
                        element("host", "127.0.0.1"),
                        element("port", Integer.toString(port)),
                        element("nonProxyHosts", "localhost|127.0.0.1")));
    }

    private static XmlElement mirror(String id, String repository, String address) {
        return element("mirror", element("id", id), element("url", address), element("mirrorOf", repository));
    }

    private static XmlElement cacheProfile(Path cache) {
        XmlElement unchecked = element("checksumPolicy", "ignore");
        XmlElement[] parts = {
            element("id", CACHE_ID),
            element("url", "file://" + cache),
            element("releases", unchecked),
            element("snapshots", unchecked)
        };
        return element(
                "profile",
                element("id", CACHE_ID),
                element("repositories", element("repository", parts)),
                element("pluginRepositories", element("pluginRepository", parts)));
    }

    private XmlElement withProperties(XmlElement project) {
        Map<String, String> values = new HashMap<>();
        Stream.concat(project.all("properties"), all.all("profiles/profile/properties"))
                .flatMap(properties -> properties.children().stream())
                .forEach(property -> values.put(property.name(), property.text()));
        return expand(project, values);
    }

    private static XmlElement expand(XmlElement tree, Map<String, String> values) {
        return tree.map(element -> new XmlElement(element.name(), expand(element.text(), values), element.children()));
    }

    private static String expand(String text, Map<String, String> values) {
        return Pattern.compile("\\$\\{([^}]+)}")
                .matcher(text)
                .replaceAll(name -> Matcher.quoteReplacement(values.getOrDefault(name.group(1), name.group())));
    }
}
