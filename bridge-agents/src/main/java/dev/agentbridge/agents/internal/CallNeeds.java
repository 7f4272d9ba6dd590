package dev.agentbridge.agents.internal;

import dev.agentbridge.model.Grant;
import dev.agentbridge.model.SafeText;
import java.io.File;
import java.net.URI;
import java.net.URISyntaxException;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Pattern;

/** Puts what a call names into the words of rules. Each method gives nothing for what is not certain. */
public final class CallNeeds {
    public static final Pattern HOST = Pattern.compile("[A-Za-z0-9][A-Za-z0-9._-]*");

    private CallNeeds() {}

    /** Agents differ on where a relative path starts, so only absolute ones count. */
    public static List<Grant> paths(String kind, List<String> paths) {
        return paths.stream().allMatch(path -> new File(path).isAbsolute() && SafeText.isPlain(path))
                ? paths.stream().distinct().map(path -> new Grant(kind, path)).toList()
                : List.of();
    }

    /** Whether a path starts at a root or at a drive. */
    public static boolean isRooted(String path) {
        return path.startsWith("/") || new File(path).isAbsolute();
    }

    public static List<Grant> address(String address) {
        return hostOf(address).map(Grant::host).stream().toList();
    }

    public static Optional<String> hostOf(String address) {
        try {
            return Optional.ofNullable(new URI(address).getHost())
                    .map(host -> host.toLowerCase(Locale.ROOT))
                    .filter(HOST.asMatchPredicate());
        } catch (URISyntaxException unclear) {
            return Optional.empty();
        }
    }
}
