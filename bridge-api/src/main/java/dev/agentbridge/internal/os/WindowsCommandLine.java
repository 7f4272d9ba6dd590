package dev.agentbridge.internal.os;

import static java.util.Objects.requireNonNullElse;

import dev.agentbridge.model.BridgeException;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Windows gives a program one line of text, which the program splits itself. The JDK joins the words into that line, but
 * escapes no quote within them. This class prepares the words, so that they come out as they went in.
 */
final class WindowsCommandLine {
    private static final String STRICT_JDK = "jdk.lang.Process.allowAmbiguousCommands";

    /** With these options cmd.exe runs no start-up script, leaves {@code !} alone, and strips exactly the outer quotes. */
    private static final List<String> CMD = List.of(
            requireNonNullElse(System.getenv("SystemRoot"), "C:\\Windows") + "\\System32\\cmd.exe",
            "/d",
            "/v:off",
            "/s",
            "/c");

    private static final Pattern QUOTE = Pattern.compile("(?<!\\\\)(\\\\*+)\"");
    private static final Pattern QUOTED = Pattern.compile("\\^.|\"[^\"]*+\"");
    private static final Pattern SINGLE_QUOTED = Pattern.compile("(?:^|[\\s=])'");

    private WindowsCommandLine() {}

    static boolean isBatchFile(String program) {
        String name = program.toLowerCase(Locale.ROOT);
        return name.endsWith(".cmd") || name.endsWith(".bat");
    }

    /** Refuses the mistakes after which cmd.exe skips a part of the command, and reports success. */
    static List<String> inCmd(String command) {
        String line = command.strip();
        String unquoted = QUOTED.matcher(line).replaceAll("_");
        if (line.lines().count() > 1) {
            throw refusal("has several lines, and cmd.exe would run only the first; join them with &&");
        }
        if (unquoted.contains("\"")) {
            throw refusal("has a quote that is never closed; close it");
        }
        if (SINGLE_QUOTED.matcher(unquoted).find()) {
            throw refusal("has single quotes, which mean nothing to cmd.exe; use double quotes");
        }
        return Stream.concat(CMD.stream(), Stream.of(line)).toList();
    }

    static List<String> forJdk(List<String> words) {
        if (isBatchFile(words.get(0))) {
            throw new BridgeException(
                    BridgeException.Code.INVALID_REQUEST,
                    words.get(0)
                            + " is a batch file, whose arguments cmd.exe would reinterpret; use the program that it starts");
        }
        if (System.getProperty(STRICT_JDK, "").equalsIgnoreCase("false")
                && words.stream().anyMatch(word -> word.contains("\""))) {
            throw new BridgeException(
                    BridgeException.Code.INVALID_REQUEST,
                    "an argument of " + words.get(0) + " has a quote, which a JVM with " + STRICT_JDK
                            + "=false would change; start the JVM without that property");
        }
        if (words.size() == CMD.size() + 1 && words.subList(0, CMD.size()).equals(CMD)) {
            // Some JDKs would take a last backslash for an escape of the closing quote.
            String line = words.get(CMD.size());
            return Stream.concat(CMD.stream(), Stream.of('"' + line + (line.endsWith("\\") ? " \"" : "\"")))
                    .toList();
        }
        return Stream.concat(words.stream().limit(1), words.stream().skip(1).map(WindowsCommandLine::quoted))
                .toList();
    }

    /** Quotes every word, since some programs expand a bare {@code *}. One that ends in a backslash is left for the JDK to enclose. */
    private static String quoted(String word) {
        String escaped = QUOTE.matcher(word).replaceAll("$1$1\\\\\"");
        return word.endsWith("\\") ? escaped : '"' + escaped + '"';
    }

    private static BridgeException refusal(String problem) {
        return new BridgeException(
                BridgeException.Code.INVALID_REQUEST, "a verify, setup or notify command " + problem);
    }
}
