package dev.agentbridge.internal.process;

import java.io.IOException;

/** Starts a supervised process, directly or inside a sandbox. Thread-safe. */
public interface ProcessStarter {
    /** The output goes to the sinks, each on a thread of its own. */
    SupervisedProcess start(ProcessSpec spec, SupervisedProcess.Sink stdout, SupervisedProcess.Sink stderr)
            throws IOException;
}
