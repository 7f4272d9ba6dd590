package dev.agentbridge.isolation.sandbox;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.List;
import java.util.Optional;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Finds, in one stream of a box's output, the complaints that a closed path, port or network causes. Agents pass them on inside JSON, so escaped text counts too. Thread-safe. */
final class RefusalScanner {
    private static final String READ_ONLY = "ead-only file system";
    private static final List<String> MISSING = List.of("o such file or directory", "ile not found");
    private static final List<String> UNREACHABLE =
            List.of("onnection refused", "ECONNREFUSED", "Failed to connect to", "Cannot connect to");
    private static final List<String> NO_NETWORK =
            List.of("Could not resolve hostname", "failure in name resolution", "EAI_AGAIN", "Network is unreachable");
    private static final List<String> NO_PASSWORD =
            List.of("status code: 401", "status: 401", "Received status code 401", "code E401", "401 Error");
    private static final List<String> PHRASES = Stream.of(
                    List.of(READ_ONLY), MISSING, UNREACHABLE, NO_NETWORK, NO_PASSWORD)
            .flatMap(List::stream)
            .toList();

    /** How far from a phrase its path may stand. */
    private static final int REACH = 512;

    private static final Pattern LINE_BREAK = Pattern.compile("\\n|\\\\+n|\",\\s*\"|\":\\s*\"");
    private static final Pattern PATH = Pattern.compile(
            "(?<=['‘`])(?:~|\\.\\.)?/[^'’`\\x00]+(?=['’`])|(?<![\\w./~-])(?:~|\\.\\.)?/[^\\s'’`\":,()\\\\\\x00]+");
    private static final Pattern WRITE =
            Pattern.compile("cannot (?:create|touch)|^\\S*sh: (?:line )?(?:\\d+: )?\\S+: No such|^tee:");

    private final Suspicions suspicions;

    // One character for each byte, so that a chunk may end in the middle of a character.
    private String pending = "";
    private int scanned;

    RefusalScanner(Suspicions suspicions) {
        this.suspicions = suspicions;
    }

    synchronized void accept(byte[] bytes, int length) {
        pending += new String(bytes, 0, length, ISO_8859_1);
        scanTo(pending.length() - REACH);
        int drop = Math.max(0, scanned - REACH);
        pending = pending.substring(drop);
        scanned -= drop;
    }

    synchronized void finish() {
        scanTo(pending.length());
    }

    private void scanTo(int end) {
        for (String phrase : PHRASES) {
            for (int at = pending.indexOf(phrase, scanned);
                    at >= 0 && at < end && suspicions.wantsMore();
                    at = pending.indexOf(phrase, at + 1)) {
                String[] before = LINE_BREAK.split(decode(Math.max(0, at - REACH), at), -1);
                String[] after =
                        LINE_BREAK.split(decode(at + phrase.length(), Math.min(pending.length(), at + REACH)), -1);
                String start = before[before.length - 1];
                if (UNREACHABLE.contains(phrase)) {
                    suspicions.unreachable(start + phrase + after[0]);
                } else if (NO_NETWORK.contains(phrase)) {
                    suspicions.commandLacks(
                            "a program that ignores HTTPS_PROXY, such as ssh, has no network in the sandbox; use an https address, or a port in sandbox.ports");
                } else if (NO_PASSWORD.contains(phrase)) {
                    suspicions.commandLacks(
                            "a registry wants a password that the sandbox does not add; name the registry beside its password in your own settings.xml or .npmrc, or list the file that has it in sandbox.read");
                } else {
                    examine(start, phrase, after[0]);
                }
            }
        }
        scanned = Math.max(scanned, end);
    }

    /** Shell tools name the path before the phrase. Node, Python and the agents' own tools name it after. */
    private void examine(String before, String phrase, String after) {
        Optional<String> path = after.startsWith(",") || after.startsWith(":")
                ? PATH.matcher(after).results().map(MatchResult::group).findFirst()
                : PATH.matcher(before)
                        .results()
                        .filter(found -> !found.group().matches("(/usr)?/bin/\\w*sh"))
                        .map(MatchResult::group)
                        .reduce((earlier, later) -> later);
        path.ifPresent(written -> {
            if (phrase.equals(READ_ONLY)) {
                suspicions.readOnly(written);
            } else {
                suspicions.missing(written, WRITE.matcher(before + phrase).find());
            }
        });
    }

    private String decode(int from, int to) {
        return new String(pending.substring(from, to).getBytes(ISO_8859_1), UTF_8);
    }
}
