package dev.agentbridge.internal.os;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The processes of a system without {@code /proc}, as {@code ps} and the JDK show them. Start times are epoch milliseconds. This class
 * uses the JDK alone, since a watchdog runs it without the libraries.
 */
final class PsListing implements ProcessListing {
    /** macOS and Linux both read these options. {@code e} puts the environment after the command, and {@code ww} cuts nothing off. */
    private static final List<String> PS =
            List.of("/bin/ps", "axeww", "-o", "pid=", "-o", "ppid=", "-o", "pgid=", "-o", "state=", "-o", "command=");

    private static final Pattern LINE = Pattern.compile("(?s) *(\\d{1,9}) +(\\d{1,9}) +(\\d{1,9}) +(\\S+) +(\\S*)(.*)");
    private static final int SECONDS_FOR_PS = 10;

    /** macOS has no {@code setsid} program, but it has Perl, which would warn of a locale that it does not know. */
    private static final List<String> PERL_SETSID = List.of(
            "/usr/bin/env",
            "PERL_BADLANG=0",
            "/usr/bin/perl",
            "-MPOSIX=setsid",
            "-e",
            "delete $ENV{PERL_BADLANG}; setsid; exec {$ARGV[0]} @ARGV; warn qq($ARGV[0]: $!\\n); exit 127",
            "--");

    private record Lines(Map<Long, MatchResult> byPid) implements Snapshot {
        @Override
        public List<Long> pids() {
            return byPid.isEmpty()
                    ? ProcessHandle.allProcesses().map(ProcessHandle::pid).toList()
                    : List.copyOf(byPid.keySet());
        }

        @Override
        public Optional<Entry> find(long pid) {
            return ProcessHandle.of(pid)
                    .flatMap(process -> Platform.startOf(process).map(started -> entry(process, started)));
        }

        /** Where another sandbox forbids {@code ps}, the JDK still knows each process's parent. */
        private Entry entry(ProcessHandle process, long started) {
            MatchResult line = byPid.get(process.pid());
            if (line == null) {
                long parent = process.parent().map(ProcessHandle::pid).orElse(0L);
                return new Entry(process.pid(), parent, process.pid(), started, false, "unknown", marker -> false);
            }
            // Arguments come first on the line, and a stranger's may well mention a marker.
            String rest = line.group(6);
            int markers = rest.lastIndexOf(" " + ProcessTable.MARKERS + "=");
            return new Entry(
                    process.pid(),
                    Long.parseLong(line.group(2)),
                    Long.parseLong(line.group(3)),
                    started,
                    line.group(4).startsWith("Z"),
                    line.group(5),
                    marker -> markers >= 0 && rest.indexOf(marker, markers) >= 0);
        }
    }

    @Override
    public Snapshot look() {
        Map<Long, MatchResult> byPid = new HashMap<>();
        ps().lines()
                .map(LINE::matcher)
                .filter(Matcher::matches)
                .forEach(line -> byPid.putIfAbsent(Long.valueOf(line.group(1)), line));
        return new Lines(byPid);
    }

    @Override
    public Optional<Long> startOf(long pid) {
        return ProcessHandle.of(pid).flatMap(Platform::startOf);
    }

    @Override
    public String scope() {
        return "epoch";
    }

    /** macOS hides the environment of its own programs, such as a shell. */
    @Override
    public boolean showsEveryEnvironment() {
        return false;
    }

    @Override
    public List<String> newSession() {
        return Files.isExecutable(Path.of(PERL_SETSID.get(2))) ? PERL_SETSID : List.of();
    }

    @SuppressWarnings("FutureReturnValueIgnored") // The action only ends a ps that hangs.
    private static String ps() {
        ProcessBuilder command = new ProcessBuilder(PS).redirectError(ProcessBuilder.Redirect.DISCARD);
        command.environment().clear();
        try {
            Process ps = command.start();
            ps.onExit()
                    .completeOnTimeout(ps, SECONDS_FOR_PS, TimeUnit.SECONDS)
                    .thenAccept(ended -> ended.toHandle().destroyForcibly());
            ps.getOutputStream().close();
            try (InputStream listing = ps.getInputStream()) {
                return new String(listing.readAllBytes(), ISO_8859_1);
            }
        } catch (IOException forbidden) {
            return "";
        }
    }
}
