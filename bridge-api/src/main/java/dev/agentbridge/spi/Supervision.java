package dev.agentbridge.spi;

import dev.agentbridge.model.BridgeException;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/**
 * Keeps a provider's slow work stoppable. The bridge implements it, for the call or the task that it is handed over with.
 * Thread-safe.
 */
public interface Supervision {

    /**
     * Runs one of the provider's own programs, with no shell, and returns its exit code. The program and its children are
     * stopped at the time limit and when the JVM ends. After {@link #isStopped()} it is given three seconds, so that quick
     * steps can still save work and clean up.
     *
     * @param name what to call it in messages, such as {@code git status}
     * @param command the program's absolute path, and its arguments
     * @param environment the whole environment
     * @param out takes standard output, on another thread; it is flushed and left open, as is {@code err}
     * @throws IOException if the program cannot be started
     * @throws BridgeException with {@code TIMEOUT} or {@code CANCELED} if it had to be stopped, and with {@code STORAGE}
     *     if its output could not be written
     */
    int run(
            String name,
            List<String> command,
            Map<String, String> environment,
            Path directory,
            byte[] input,
            OutputStream out,
            OutputStream err)
            throws IOException;

    /** Whether the caller wants the work to end. From then on, start no write to the owner's files. */
    boolean isStopped();

    /** Tells the owner, in one line, what is taking time. */
    void report(String progress);
}
