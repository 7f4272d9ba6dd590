package dev.agentbridge.isolation.sandbox;

import dev.agentbridge.isolation.network.Exits;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The variables of a process in a box: its own, with every tool pointed at the bridge's proxy and at nothing of the owner's session. Not thread-safe. */
final class BoxEnvironment {
    private static final String PROXY = "http://127.0.0.1:" + Exits.PROXY_PORT;

    private final Map<String, String> variables;

    BoxEnvironment(Map<String, String> outside, Path home, int javaProxyPort) {
        variables = new TreeMap<>(outside);
        remove(
                "(.*_)?(HTTPS?|ALL|NO)_PROXY|NPM_CONFIG_(NO)?PROXY|PIP_PROXY|DBUS_SESSION_BUS_ADDRESS|XDG_RUNTIME_DIR|TMP|TEMP");
        for (String name : List.of("HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy")) {
            set(name, PROXY);
        }
        for (String name : List.of("NO_PROXY", "no_proxy")) {
            set(name, "localhost,127.0.0.1,::1");
        }
        // Node's own fetch ignores the variables above without this one.
        set("NODE_USE_ENV_PROXY", "1");
        set("HOME", home.toString());
        set("TMPDIR", "/tmp");
        // npm looks for a newer version of itself on every command, which would ask the owner about its registry.
        set("npm_config_update_notifier", "false");
        JavaOptions.VARIABLES.forEach(name -> variables.computeIfPresent(
                name,
                (same, options) -> options.replaceAll("-Dhttps?\\.(?:proxy\\w+|nonProxyHosts)=\\S*", "")
                        .strip()));
        JavaOptions.toProxy(javaProxyPort).forEach(property -> addJavaOption("-D" + property));
        // Maven ignores the properties above without one of these, which is named differently in 3.9 and in 3.10.
        addJavaOption("-Daether.transport.apache.useSystemProperties=true");
        addJavaOption("-Daether.connector.http.useSystemProperties=true");
        // Maven 3.10 asks each repository for a list of what it has, even if the cache is complete.
        addJavaOption("-Daether.remoteRepositoryFilter.prefixes=false");
        // A JVM takes its home from the user database, which need not agree with HOME.
        addJavaOption("-Duser.home=\"" + home + "\"");
    }

    /** The absolute path that a variable names. Some tools read their variables in either case. */
    Optional<Path> path(String name) {
        return Stream.of(name, name.toLowerCase(Locale.ROOT))
                .map(variables::get)
                .flatMap(Stream::ofNullable)
                .filter(value -> value.startsWith("/"))
                .map(Path::of)
                .findFirst();
    }

    void set(String name, String value) {
        variables.put(name, value);
    }

    /** Removes the variables whose names match an expression, in any case. */
    void remove(String names) {
        variables
                .keySet()
                .removeIf(Pattern.compile(names, Pattern.CASE_INSENSITIVE).asMatchPredicate());
    }

    /** Takes the passwords out of the addresses in the variables whose names match an expression, in any case. */
    void removePasswords(String names) {
        variables.replaceAll((name, value) -> name.matches("(?i)" + names) ? withoutPasswords(value) : value);
    }

    static String withoutPasswords(String text) {
        return text.replaceAll("(?i)(https?://)[^/\\s]*@", "$1");
    }

    void addJavaOption(String option) {
        variables.merge("JAVA_TOOL_OPTIONS", option, (earlier, added) -> (earlier + " " + added).strip());
    }

    Map<String, String> variables() {
        return Map.copyOf(variables);
    }
}
