package dev.agentbridge.isolation.sandbox;

import static java.util.stream.Collectors.joining;

import dev.agentbridge.internal.os.Disk;
import dev.agentbridge.isolation.network.OwnersProxy;
import java.io.IOException;
import java.io.StringReader;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Properties;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The system properties that the owner gives to every JVM, to Maven or to Gradle. Immutable. */
final class JavaOptions {
    static final List<String> VARIABLES =
            List.of("JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "MAVEN_OPTS", "MAVEN_ARGS", "GRADLE_OPTS");
    static final String TRUST_STORE = "javax.net.ssl.trustStore";

    private static final Pattern OPTION = Pattern.compile("-D([\\w.]+)=(?:\"([^\"]*)\"|'([^']*)'|([^\\s\"']*))");
    private static final String IN_GRADLE = "systemProp.";

    private final Map<String, String> properties;

    private JavaOptions(Map<String, String> properties) {
        this.properties = properties;
    }

    static JavaOptions of(Map<String, String> environment) {
        Map<String, String> properties = new HashMap<>();
        VARIABLES.stream()
                .flatMap(name ->
                        OPTION.matcher(environment.getOrDefault(name, "")).results())
                .forEach(option -> properties.put(
                        option.group(1),
                        IntStream.of(2, 3, 4)
                                .mapToObj(option::group)
                                .filter(Objects::nonNull)
                                .collect(joining())));
        return new JavaOptions(properties);
    }

    /** Those in a {@code gradle.properties}. */
    static JavaOptions ofGradle(Path file) throws IOException {
        Properties all = new Properties();
        try {
            all.load(new StringReader(Disk.read(file).orElse("").replace("\uFEFF", "")));
        } catch (IllegalArgumentException badEscape) {
            // Gradle refuses the file too.
            all.clear();
        }
        return new JavaOptions(all.stringPropertyNames().stream()
                .filter(name -> name.startsWith(IN_GRADLE))
                .collect(Collectors.toMap(
                        name -> name.substring(IN_GRADLE.length()),
                        name -> all.getProperty(name).strip())));
    }

    String get(String name) {
        return properties.getOrDefault(name, "");
    }

    Optional<Path> path(String name) {
        return Optional.of(get(name)).filter(value -> value.startsWith("/")).map(Path::of);
    }

    OwnersProxy proxy(String source) {
        return OwnersProxy.of(proxyAddress("http"), proxyAddress("https"), get("http.nonProxyHosts"), source);
    }

    /** The properties that lead a JVM to the proxy on this port. */
    static List<String> toProxy(int port) {
        return Stream.of("http", "https")
                .flatMap(scheme -> Stream.of(scheme + ".proxyHost=127.0.0.1", scheme + ".proxyPort=" + port))
                .toList();
    }

    static String proxyAddress(String host, String port, String user, String password) {
        return host.isEmpty()
                ? ""
                : "http://" + (user.isEmpty() ? "" : (user + ":" + password).replace("%", "%25") + "@") + host
                        + (port.isEmpty() ? "" : ":" + port);
    }

    private String proxyAddress(String scheme) {
        return proxyAddress(
                get(scheme + ".proxyHost"),
                get(scheme + ".proxyPort"),
                get(scheme + ".proxyUser"),
                get(scheme + ".proxyPassword"));
    }
}
