package dev.agentbridge.internal.process;

import dev.agentbridge.internal.os.Disk;
import dev.agentbridge.internal.os.Patience;
import dev.agentbridge.spi.Supervision;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;

/** Supervises programs for a caller that has no bridge. An interrupt of the calling thread stops them. Thread-safe. */
public final class StandaloneSupervision implements Supervision {

    private static final Patience UNTIL_INTERRUPTED = new Patience(() -> false, progress -> {});

    private final Duration limit;

    /** Gives each program half an hour. */
    public StandaloneSupervision() {
        this(Duration.ofMinutes(30));
    }

    public StandaloneSupervision(Duration limit) {
        this.limit = limit;
    }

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
        // There is nobody to close a launcher later, so each program has its own. Tools never enter its registry.
        try (ProcessLauncher launcher =
                new ProcessLauncher(directory, Disk.randomId(), environment, StandaloneSupervision::onNewThread)) {
            return new ToolRunner(launcher, "", UNTIL_INTERRUPTED, limit, "a fixed limit")
                    .run(name, command, environment, directory, input, out, err);
        }
    }

    @Override
    public boolean isStopped() {
        return UNTIL_INTERRUPTED.isStopped();
    }

    @Override
    public void report(String progress) {}

    private static void onNewThread(Runnable work) {
        Thread thread = new Thread(work, "agent-bridge-process");
        thread.setDaemon(true);
        thread.start();
    }
}
