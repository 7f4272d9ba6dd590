package dev.agentbridge.cli;

import static java.util.stream.Collectors.joining;

import dev.agentbridge.model.SafeText;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.logging.Handler;
import java.util.logging.Level;
import java.util.logging.LogRecord;
import java.util.logging.Logger;

/** Shows the bridge's log on stderr until it is closed. */
final class VerboseLog extends Handler {
    // The JDK forgets the level of a logger that nobody refers to.
    private final Logger logger = Logger.getLogger("dev.agentbridge");
    private final Terminal terminal;

    private VerboseLog(Terminal terminal) {
        this.terminal = terminal;
    }

    /** Returns what ends it. */
    static Runnable show(Terminal terminal) {
        VerboseLog log = new VerboseLog(terminal);
        log.logger.setLevel(Level.FINE);
        log.logger.addHandler(log);
        return log::close;
    }

    /** A message can quote an agent, so each line is marked, and none can pass for another of the command's. */
    static String traceOf(Throwable thrown) {
        StringWriter trace = new StringWriter();
        thrown.printStackTrace(new PrintWriter(trace));
        return trace.toString()
                .lines()
                .map(line -> "  | " + SafeText.line(line.replace("\t", "    ")))
                .collect(joining("\n"));
    }

    @Override
    public void publish(LogRecord record) {
        terminal.note("agent-bridge: debug: " + SafeText.line(record.getMessage())
                + (record.getThrown() == null ? "" : "\n" + traceOf(record.getThrown())));
    }

    @Override
    public void flush() {}

    @Override
    public void close() {
        logger.removeHandler(this);
        if (logger.getHandlers().length == 0) {
            logger.setLevel(null);
        }
    }
}
