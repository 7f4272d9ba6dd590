package dev.agentbridge.agents.internal;

import static java.util.stream.Collectors.toSet;

import dev.agentbridge.model.BridgeException;
import dev.agentbridge.spi.AgentContext;
import dev.agentbridge.spi.Installation;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Asks an agent's program for its version and its help text. Support is decided by the flags in the help, so an unknown
 * version is accepted if it has them.
 */
public final class InstallationProbe {
    private static final Pattern VERSION = Pattern.compile("\\d{1,9}\\.\\d{1,9}(?:\\.\\d{1,9})?[\\w.+-]{0,40}");

    private InstallationProbe() {}

    /**
     * Throws unless the help mentions every required word. The optional words that it mentions become the
     * installation's features.
     */
    public static Installation probe(
            AgentContext agent, List<String> help, List<String> required, List<String> optional) {
        AgentContext.Reply reply = agent.query(List.of("--version"), Map.of());
        Matcher number = VERSION.matcher(reply.stdout() + "\n" + reply.stderr());
        if (reply.exitCode() != 0) {
            throw unavailable(agent.profile().type() + " --version exited with " + reply.exitCode() + " ("
                    + Texts.bounded(reply.stderr().strip(), 300) + "); repair the installation");
        }
        String version = number.find() ? number.group() : "";
        AgentContext.Reply usage = agent.query(help, Map.of());
        Set<String> words = Set.copyOf(Arrays.asList((usage.stdout() + " " + usage.stderr()).split("[^\\w-]+")));
        List<String> missing =
                required.stream().filter(flag -> !words.contains(flag)).toList();
        if (!missing.isEmpty()) {
            throw unavailable(agent.profile().type() + " " + version + " is not supported, since it lacks "
                    + String.join(" and ", missing) + "; upgrade it");
        }
        return Installation.of(
                version, optional.stream().filter(words::contains).collect(toSet()));
    }

    /** Whether a version is this one or later. An unknown version is taken to be new. */
    public static boolean isAtLeast(Installation installation, int... wanted) {
        int[] found = Pattern.compile("\\d{1,9}")
                .matcher(installation.version())
                .results()
                .limit(3)
                .mapToInt(part -> Integer.parseInt(part.group()))
                .toArray();
        return found.length == 0 || Arrays.compare(found, wanted) >= 0;
    }

    private static BridgeException unavailable(String message) {
        return new BridgeException(BridgeException.Code.AGENT_UNAVAILABLE, message);
    }
}
