package dev.agentbridge.agents.internal;

import static java.util.Objects.requireNonNullElse;

import dev.agentbridge.model.BridgeException;
import dev.agentbridge.model.Remedy;
import dev.agentbridge.spi.RunContext;
import dev.agentbridge.spi.SandboxNeeds;
import java.io.File;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** What the adapters share in working out their agent's needs inside the sandbox. */
public final class AgentNeeds {
    private static final Pattern LOGIN = Pattern.compile("(?i).*(auth|credential|token|secret|key(?!bind|map)).*");
    private static final Pattern HISTORY =
            Pattern.compile("(?i).*\\.(jsonl|log|lock|sqlite.*|db(-\\w+)?|bak.*|backup.*)|.*history.*");

    private AgentNeeds() {}

    /** What every agent needs: the skills that agents share, and any script that the profile's arguments name. */
    public static SandboxNeeds.Builder of(RunContext run) {
        return SandboxNeeds.builder()
                .settings(List.of(run.home().resolve(".agents")))
                .programs(run.profile().list("args").stream()
                        .map(File::new)
                        .filter(file -> file.isAbsolute() && file.isFile())
                        .map(File::toPath)
                        .toList());
    }

    /** The named entries of an agent's folder, and every loose file there but logins and histories, so that a new kind of settings file is not missed. */
    public static List<Path> settingsIn(Path folder, String... named) {
        Stream<String> loose = AgentFiles.names(folder).stream()
                .filter(name -> Files.isRegularFile(folder.resolve(name))
                        && !looksLikeLogin(name)
                        && !HISTORY.matcher(name).matches());
        return Stream.concat(Stream.of(named), loose).map(folder::resolve).toList();
    }

    public static boolean looksLikeLogin(String fileName) {
        return LOGIN.matcher(fileName).matches();
    }

    /** Those of the texts that are web addresses. */
    public static List<URI> addresses(Stream<String> texts) {
        return texts.flatMap(text -> Pattern.compile(
                                "(?i)^\\s*((?:http|ws)s?://)(?:[^/@]*@)?([\\w.-]+|\\[[\\p{XDigit}:]+])(:\\d{1,5})?")
                        .matcher(text)
                        .results())
                .map(found -> URI.create(found.group(1).toLowerCase(Locale.ROOT)
                        + found.group(2)
                        + requireNonNullElse(found.group(3), "")))
                .toList();
    }

    /** The addresses in the variables whose names match an expression. */
    public static List<URI> addressesIn(Map<String, String> variables, String names) {
        return addresses(variables.entrySet().stream()
                .filter(variable -> variable.getKey().matches(names))
                .map(Map.Entry::getValue));
    }

    public static List<URI> https(List<String> hosts) {
        return addresses(hosts.stream().map(host -> "https://" + host));
    }

    /** The host of Vertex AI in a location. */
    public static String vertexHost(String location) {
        return location.isEmpty() || location.equals("global")
                ? "aiplatform.googleapis.com"
                : location.matches("us|eu")
                        ? "aiplatform." + location + ".rep.googleapis.com"
                        : location + "-aiplatform.googleapis.com";
    }

    /** The file with which Google's libraries sign in, if there is one. */
    public static List<Path> googleCredentials(Map<String, String> variables, Path home) {
        String named = ModelKeys.first(
                variables.get("GOOGLE_APPLICATION_CREDENTIALS"), ".config/gcloud/application_default_credentials.json");
        return References.file(named, home, home).stream().toList();
    }

    /** The proxy variables among an agent's own settings, in both cases, so that they beat the environment's. */
    public static Map<String, String> proxiesIn(Map<String, String> settings) {
        Map<String, String> proxies = new HashMap<>();
        new TreeMap<>(settings).forEach((name, value) -> {
            if (isProxy(name)) {
                proxies.put(name.toUpperCase(Locale.ROOT), value);
                proxies.put(name.toLowerCase(Locale.ROOT), value);
            }
        });
        return proxies;
    }

    public static boolean isProxy(String variable) {
        return variable.matches("(?i)(HTTPS?|ALL|NO)_PROXY");
    }

    /** Lets the agent reach the addresses that the owner set or else, if there are none, its vendor's hosts. Those are refused quietly otherwise. */
    public static SandboxNeeds.Builder withModel(
            SandboxNeeds.Builder needs, List<URI> configured, List<String> vendor) {
        return configured.isEmpty()
                ? needs.endpoints(https(vendor))
                : needs.endpoints(configured).telemetry(vendor);
    }

    public static BridgeException cannotRun(String why) {
        return new BridgeException(BridgeException.Code.AGENT_UNAVAILABLE, why, Remedy.RUN_WITHOUT_SANDBOX);
    }
}
