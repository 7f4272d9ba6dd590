package dev.agentbridge.internal.mask;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.OutputStream;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.regex.Pattern;

/**
 * Shortens a command's output to whole lines: its start, its first failure with what led up to it, and its end. A build reports
 * the cause long before it ends, so the end alone would lose it. Memory is bounded. Not thread-safe.
 */
public final class OutputDigest extends OutputStream {
    private static final int LONGEST_LINE = 2000;
    /** What a line counts for at least, so that empty lines use up their room too. */
    private static final int SHORTEST_LINE = 8;

    private static final Pattern COLOUR = Pattern.compile("\u001b\\[[0-9;]{0,32}m");
    /** How Maven, Gradle, the JavaScript and Python test runners, Go, Cargo and compilers announce a failure. */
    private static final Pattern FAILURE = Pattern.compile(
            "\\bFAIL(?:ED|URE|URES)?\\b|^\\[ERROR]|\\berror(?:\\[\\w+]| [A-Z]+\\d+)?: |^\\s*+not ok\\b|panicked at|^Traceback |Assertion(?:Failed)?Error");

    private final int failureRoom;
    private final int endRoom;
    private final StringBuilder kept = new StringBuilder();
    private final Deque<String> latest = new ArrayDeque<>();
    private final ByteArrayOutputStream line = new ByteArrayOutputStream();
    /** How much more goes straight into what is kept. */
    private int room;

    private int latestSize;
    private long leftOut;
    private boolean lineIsCut;
    private boolean sawFailure;

    /** Each room is in characters. That of the end also serves for what led up to the failure. */
    public OutputDigest(int startRoom, int failureRoom, int endRoom) {
        this.room = startRoom;
        this.failureRoom = failureRoom;
        this.endRoom = endRoom;
    }

    /** The digest of a text that is all there. */
    public String of(String text) {
        for (byte next : text.getBytes(UTF_8)) {
            write(next);
        }
        return finish();
    }

    @Override
    public void write(int next) {
        if (next == '\n') {
            endLine("\n");
        } else if (line.size() < LONGEST_LINE) {
            line.write(next);
        } else {
            lineIsCut = true;
        }
    }

    public String finish() {
        if (line.size() > 0) {
            endLine("");
        }
        keepLatest();
        return kept.toString();
    }

    private void endLine(String ending) {
        String text = line.toString(UTF_8) + (lineIsCut ? " [cut]" : "") + ending;
        line.reset();
        lineIsCut = false;
        if (!sawFailure && FAILURE.matcher(COLOUR.matcher(text).replaceAll("")).find()) {
            sawFailure = true;
            keepLatest();
            room = Math.max(room, 0) + failureRoom;
        }
        if (room > 0) {
            kept.append(text);
            room -= size(text);
            return;
        }
        latest.add(text);
        latestSize += size(text);
        while (latestSize > endRoom && latest.size() > 1) {
            latestSize -= size(latest.remove());
            leftOut++;
        }
    }

    private void keepLatest() {
        if (leftOut > 0) {
            kept.append('[')
                    .append(leftOut)
                    .append(leftOut == 1 ? " line" : " lines")
                    .append(" left out]\n");
        }
        latest.forEach(kept::append);
        latest.clear();
        latestSize = 0;
        leftOut = 0;
    }

    private static int size(String line) {
        return Math.max(SHORTEST_LINE, line.length());
    }
}
