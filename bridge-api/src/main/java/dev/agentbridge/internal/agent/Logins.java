package dev.agentbridge.internal.agent;

import dev.agentbridge.internal.mask.Masker;
import dev.agentbridge.internal.os.Disk;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;

/** The secrets of an agent's login, which the agent can read, and so can print or put into a file. */
public final class Logins {
    private static final Pattern LOGIN_FILE = Pattern.compile("(?i).*(?:auth|cred|token).*|\\.env");
    private static final int LARGEST = 1 << 20;

    private Logins() {}

    public static Masker addTo(Masker masker, Agent agent) {
        Masker more = masker;
        for (Path folder : agent.adapter().protectedDirectories(agent)) {
            for (String name :
                    Files.isDirectory(folder) && Files.isReadable(folder) ? Disk.names(folder) : List.<String>of()) {
                Path file = folder.resolve(name);
                if (LOGIN_FILE.matcher(name).matches()
                        && Files.isRegularFile(file)
                        && Files.isReadable(file)
                        && file.toFile().length() <= LARGEST) {
                    more = more.withLogin(Disk.read(file).orElse(""));
                }
            }
        }
        return more;
    }
}
