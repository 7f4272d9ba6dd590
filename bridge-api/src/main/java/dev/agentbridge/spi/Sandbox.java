package dev.agentbridge.spi;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/** The box round one process. The methods that take output may be called from two threads at once; the others from one. */
public interface Sandbox extends AutoCloseable {
    /**
     * The command that starts the process inside. Its own process must stand for the box: the bridge asks only its descendants to
     * stop, and kills it last. The thread that starts it lives as long as it does.
     */
    List<String> command();

    /** The whole environment for {@link #command()}. */
    Map<String, String> environment();

    /** Where a path in the box's home, or in one of the agent's folders, is on this machine. The process can replace whatever is there. */
    Path locate(Path inside);

    /** Takes the process's standard output, to look for refusals in it. The array is reused after the call. */
    void stdout(byte[] bytes, int length);

    /** Takes the process's standard error in the same way. */
    void stderr(byte[] bytes, int length);

    /** Ends every connection, and reports what the process left behind. It is called once, when no process of the box is left. */
    @Override
    void close();
}
