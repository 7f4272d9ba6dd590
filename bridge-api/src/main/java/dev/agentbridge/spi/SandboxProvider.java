package dev.agentbridge.spi;

import dev.agentbridge.model.BridgeException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;

/**
 * Puts one process at a time into a box that it cannot leave. Give a provider to the bridge's builder, or declare it as a
 * service. One instance serves every task, on many threads at once.
 */
public interface SandboxProvider {
    /**
     * Checks that a box can start here, and returns the name and version of what makes it. It is called for every task,
     * so remember a success.
     *
     * @param environment the owner's environment
     * @throws BridgeException with {@code SANDBOX_UNAVAILABLE} and the fix for this system, if none can
     */
    String check(Map<String, String> environment, Supervision supervision);

    /**
     * Prepares the box for one process, which the bridge then starts and supervises.
     *
     * @throws BridgeException if the box cannot be all that the context asks for
     */
    Sandbox open(Context context);

    /** What the bridge says to a connection. */
    enum Admission {
        /** The owner listed the host, so it may have a local address. */
        LISTED,
        /** The host was granted by its name, so it must have a public address. */
        GRANTED,
        /** The host may not be reached. */
        REFUSED
    }

    /** One process, and what it may reach. Whatever is not named here must be out of its reach. Thread-safe. */
    interface Context {
        /** The program's absolute path, and its arguments. */
        List<String> command();

        /** The environment that the process would have outside, which names the owner's own proxy. Its home directory is to be a private, empty one. */
        Map<String, String> environment();

        /** The directory to start in. */
        Path directory();

        /** The worktree, or the workspace of a task that runs in place. It is writable, apart from its {@code .git}. */
        Path root();

        /** The owner's directory, whose checkout must be hidden unless it is the {@link #root()}. */
        Path workspace();

        /** Files and directories to hide, even where they lie in one that is open. The {@link #root()} may lie in one. */
        List<Path> hidden();

        /** Files and directories that may be read. */
        List<Path> readable();

        /** Directories that may be written. */
        List<Path> writable();

        /** Directories, besides the usual build caches, that may be read, and whose changes are dropped. */
        List<Path> caches();

        /** The loopback ports that lead to the same ports outside. */
        Set<Integer> ports();

        /** What the agent needs; {@link SandboxNeeds#NONE} for a setup or verify command. The bridge sees to its logins, hosts and variables, and has taken its keys out of the command and the environment. */
        SandboxNeeds needs();

        /** The directory outside that backs one of the {@link SandboxNeeds#sessions()}. */
        Path sessionStore(Path session);

        /** An empty private directory, which the bridge removes after {@link Sandbox#close()}. */
        Path scratch();

        /** A private directory that may not exist yet, and that lasts as long as the task's record. */
        Path keptFiles();

        /** The owner's environment, for the provider's own programs. */
        Map<String, String> ownerEnvironment();

        /** Runs the provider's own programs. */
        Supervision supervision();

        /** Runs the provider's work in the background, each piece on a thread of its own. */
        Executor executor();

        /** Whether the owner listed this host, or it is the model's. Nobody is asked. */
        boolean isListed(String host, int port);

        /** Decides about a connection to a host, whose name is in lower case. The answer may take as long as the owner does. */
        CompletableFuture<Admission> admit(String host, int port);

        /** Reports a host that was refused because its address is local. */
        void refusedAsLocal(String host);

        /** Reports a path outside that the process probably meant to read. */
        void suspectRead(Path path);

        /** Reports a path outside that the process probably meant to write. */
        void suspectWrite(Path path);

        /** Reports something else that the process probably missed, with the cure. It becomes a warning unless the process is a command that passed. */
        void suspectLack(String message);

        /** Puts a warning on the task. */
        void warn(String message);
    }
}
