package dev.agentbridge.internal.process;

import dev.agentbridge.internal.os.Patience;
import dev.agentbridge.model.BridgeException;
import dev.agentbridge.model.Durations;
import dev.agentbridge.spi.Supervision;
import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Runs the programs that the bridge itself relies on, such as git, to their end. Thread-safe.
 *
 * @param taskId the task that they work for, or an empty text
 * @param limit how long each may take
 * @param limitSetBy names the setting behind the limit, for the message
 */
public record ToolRunner(ProcessLauncher launcher, String taskId, Patience patience, Duration limit, String limitSetBy)
        implements Supervision {
    private static final Duration LOOK_AGAIN = Duration.ofMillis(100);

    @Override
    public int run(
            String name,
            List<String> command,
            Map<String, String> environment,
            Path directory,
            byte[] input,
            OutputStream out,
            OutputStream err)
            throws IOException {
        Output stdout = new Output(out);
        Output stderr = new Output(err);
        SupervisedProcess child = launcher.start(
                new ProcessSpec(ProcessSpec.Purpose.TOOL, taskId, command, environment, directory), stdout, stderr);
        try {
            child.send(input);
            child.closeInput();
            await(child, name, stdout);
        } catch (RuntimeException | Error e) {
            child.abort();
            throw e;
        }
        child.release();
        stdout.finish(name);
        stderr.finish(name);
        return child.exitCode().orElseThrow();
    }

    @Override
    public boolean isStopped() {
        return patience.isStopped();
    }

    @Override
    public void report(String progress) {
        patience.progress().accept(progress);
    }

    private void await(SupervisedProcess child, String name, Output stdout) {
        Patience.Wait wait = patience.waitFor(name);
        while (!child.awaitEnd(LOOK_AGAIN)) {
            stdout.requireWritten(name);
            // A reader that takes its time, such as a pager, is not the program's fault.
            if (child.isDelivering() && !patience.isStopped()) {
                wait.restart();
            }
            wait.check();
            if (wait.elapsed().compareTo(limit) > 0) {
                throw new BridgeException(
                        BridgeException.Code.TIMEOUT,
                        name + " did not finish within " + Durations.format(limit) + " (" + limitSetBy
                                + "); look for a filter or a file system that hangs");
            }
        }
    }

    /** Passes output on, and keeps the first failure to throw it on the caller's thread. */
    private static final class Output implements SupervisedProcess.Sink {
        private final OutputStream stream;
        private volatile @Nullable Throwable failure;

        Output(OutputStream stream) {
            this.stream = stream;
        }

        @Override
        public void accept(byte[] bytes, int length) {
            try {
                if (failure == null) {
                    stream.write(bytes, 0, length);
                }
            } catch (IOException | RuntimeException | Error e) {
                failure = e;
            }
        }

        void finish(String name) {
            requireWritten(name);
            try {
                stream.flush();
                if (stream instanceof PrintStream silent && silent.checkError()) {
                    throw new IOException("the stream reported an error");
                }
            } catch (IOException e) {
                failure = e;
            }
            requireWritten(name);
        }

        void requireWritten(String name) {
            Throwable cause = failure;
            if (cause instanceof Error error) {
                throw error;
            }
            if (cause instanceof RuntimeException callersOwn) {
                throw callersOwn;
            }
            if (cause != null) {
                throw new BridgeException(
                        BridgeException.Code.STORAGE,
                        "cannot write the output of " + name + ": " + cause.getMessage(),
                        cause);
            }
        }
    }
}
