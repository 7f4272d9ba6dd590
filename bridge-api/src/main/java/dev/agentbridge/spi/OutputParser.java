package dev.agentbridge.spi;

import java.io.IOException;
import java.io.InputStream;

/**
 * Reads one run's output as it arrives, in chunks of any size, and in bounded memory. No input makes it throw. Most
 * parsers extend {@link LineParser}.
 *
 * <p>A parser is not thread-safe; the bridge never makes two calls to it at once. Nothing that it yields is masked.
 */
public interface OutputParser {

    /** Takes the next bytes of standard output. The array is reused after the call. */
    void stdout(byte[] bytes, int offset, int length);

    /** Takes the next bytes of standard error. The array is reused after the call. */
    void stderr(byte[] bytes, int offset, int length);

    /** Says that both streams have ended. */
    void end();

    /** Whether the agent has said its last word. If it then stays alive, it is stopped after a short grace. */
    boolean isOver();

    /** The result, were the run to end here. It may be asked for at any time. */
    AgentResult result();

    /** Reads a saved run from start to end, and leaves the streams open. */
    default AgentResult parse(InputStream stdout, InputStream stderr) throws IOException {
        byte[] chunk = new byte[64 * 1024];
        for (int n = stdout.read(chunk); n >= 0; n = stdout.read(chunk)) {
            stdout(chunk, 0, n);
        }
        for (int n = stderr.read(chunk); n >= 0; n = stderr.read(chunk)) {
            stderr(chunk, 0, n);
        }
        end();
        return result();
    }
}
