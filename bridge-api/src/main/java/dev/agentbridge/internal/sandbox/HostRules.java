package dev.agentbridge.internal.sandbox;

import dev.agentbridge.spi.SandboxNeeds;
import dev.agentbridge.spi.SandboxProvider;
import java.net.URI;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * The hosts that one process may reach with no question, and those that it is refused with none. Immutable.
 *
 * @param listed the configuration's names and patterns
 */
record HostRules(List<String> listed, List<String> granted, Predicate<String> denied, SandboxNeeds agent) {
    private static final Pattern LOOPBACK = Pattern.compile("localhost|127\\.0\\.0\\.1|0\\.0\\.0\\.0|\\[::1]");

    boolean isListed(String host, int port) {
        return !denied.test(host)
                && (matches(listed, host)
                        || agent.endpoints().stream()
                                .anyMatch(model -> host.equalsIgnoreCase(model.getHost()) && portOf(model) == port));
    }

    /** Empty if a rule or the owner has to decide. */
    Optional<SandboxProvider.Admission> decide(String host, int port) {
        if (isListed(host, port)) {
            return Optional.of(SandboxProvider.Admission.LISTED);
        }
        if (granted.stream().anyMatch(host::equalsIgnoreCase) && !denied.test(host)) {
            return Optional.of(SandboxProvider.Admission.GRANTED);
        }
        return matches(agent.telemetry(), host) ? Optional.of(SandboxProvider.Admission.REFUSED) : Optional.empty();
    }

    /** The ports of a model on this machine, which a program reaches without a proxy. */
    Stream<Integer> modelPorts() {
        return agent.endpoints().stream()
                .filter(model -> model.getHost() != null
                        && LOOPBACK.matcher(model.getHost()).matches())
                .map(HostRules::portOf);
    }

    private static boolean matches(List<String> patterns, String host) {
        return patterns.stream()
                .anyMatch(pattern ->
                        pattern.startsWith("*.") ? host.endsWith(pattern.substring(1)) : host.equals(pattern));
    }

    private static int portOf(URI address) {
        return address.getPort() >= 0
                ? address.getPort()
                : Set.of("http", "ws").contains(String.valueOf(address.getScheme())) ? 80 : 443;
    }
}
