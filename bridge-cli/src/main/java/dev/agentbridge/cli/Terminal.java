package dev.agentbridge.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedOutputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.PrintStream;
import java.io.UncheckedIOException;
import java.nio.charset.Charset;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** The three streams, and whether a person is at them. Thread-safe. */
final class Terminal {
    private static final Duration LOOK_FOR_INPUT = Duration.ofMillis(50);

    enum Kind {
        /** A pipe, a file or CI: plain lines and no questions. */
        PLAIN,
        /** A person, but no escape codes. */
        INTERACTIVE,
        /** A person, with colours and a status line. */
        FULL;

        /** Windows' own console window prints escape codes as they are, and the terminals that obey them name themselves. */
        static Kind ofConsole(Map<String, String> environment, boolean onWindows) {
            Predicate<String> isSet =
                    name -> !environment.getOrDefault(name, "").isEmpty();
            if (isSet.test("CI")) {
                return PLAIN;
            }
            boolean obeysCodes = !environment.getOrDefault("TERM", "").equals("dumb")
                    && (!onWindows
                            || Stream.of("WT_SESSION", "TERM_PROGRAM", "TERM").anyMatch(isSet));
            return obeysCodes && !isSet.test("NO_COLOR") ? FULL : INTERACTIVE;
        }
    }

    private final InputStream in;
    private final Charset typed;
    private final ResultStream results;
    private final PrintStream out;
    private final PrintStream err;
    private final Kind kind;
    private boolean statusShown;
    private boolean asking;

    Terminal(InputStream in, OutputStream out, OutputStream err, Kind kind) {
        this(in, UTF_8, out, err, kind);
    }

    Terminal(InputStream in, Charset typed, OutputStream out, OutputStream err, Kind kind) {
        this.in = in;
        this.typed = typed;
        this.results = new ResultStream(out);
        this.out = new PrintStream(results, false, UTF_8);
        this.err = new PrintStream(new BufferedOutputStream(err), false, UTF_8);
        this.kind = kind;
    }

    boolean isInteractive() {
        return kind != Kind.PLAIN;
    }

    boolean hasStatusLine() {
        return kind == Kind.FULL;
    }

    synchronized boolean isAsking() {
        return asking;
    }

    InputStream input() {
        return in;
    }

    /** For a result that is too large to hold. A write that fails throws. */
    ResultStream output() {
        return results;
    }

    /** Sends what is buffered, and returns why a part of the results was not written, if one was not. */
    Optional<IOException> flushResults() {
        out.flush();
        return results.failure();
    }

    /** Prints a result. A failure is kept for {@link #flushResults}, so that it never disturbs a running task. */
    synchronized void print(String lines) {
        clearStatus();
        out.println(lines);
        out.flush();
    }

    /** Prints progress, a question's context or an error. */
    synchronized void note(String lines) {
        clearStatus();
        if (asking) {
            err.println();
        }
        err.println(lines);
        err.flush();
    }

    /** Replaces the line at the bottom, on a terminal that has one. */
    synchronized void status(String line) {
        if (hasStatusLine() && !asking) {
            // Wrapping is off meanwhile, so that a long line is cut at the edge and can be erased whole.
            err.print("\r\u001b[K\u001b[?7l" + Style.DIM.on(this, line) + "\u001b[?7h");
            err.flush();
            statusShown = true;
        }
    }

    /** Replaces the screen's content, on a terminal that has a status line. Long lines are cut at the edge. */
    synchronized void redraw(String lines) {
        out.println("\u001b[H\u001b[J\u001b[?7l" + lines + "\u001b[?7h");
        out.flush();
    }

    synchronized void clearStatus() {
        if (statusShown) {
            err.print("\r\u001b[K");
            err.flush();
            statusShown = false;
        }
    }

    boolean confirm(String question) {
        return ask(question + " [y/N] ").matches("(?i)y|yes");
    }

    /** The next line that the owner types, stripped. The end of input cancels the command. */
    String ask(String prompt) {
        prompt(prompt);
        try {
            return readLine();
        } finally {
            answered();
        }
    }

    /** Like {@link #ask}, but it can be interrupted, and what was typed before the question does not answer it. */
    String askUntilInterrupted(String prompt) throws InterruptedException {
        try {
            in.readNBytes(in.available());
            prompt(prompt);
            while (in.available() == 0) {
                Thread.sleep(LOOK_FOR_INPUT.toMillis());
            }
            return readLine();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        } finally {
            answered();
        }
    }

    private synchronized void prompt(String prompt) {
        clearStatus();
        asking = true;
        err.print(prompt);
        err.flush();
    }

    private synchronized void answered() {
        asking = false;
    }

    private String readLine() {
        ByteArrayOutputStream line = new ByteArrayOutputStream();
        try {
            for (int b = in.read(); b != '\n'; b = in.read()) {
                if (b < 0) {
                    throw Stop.declined();
                }
                line.write(b);
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return line.toString(typed).strip();
    }
}
