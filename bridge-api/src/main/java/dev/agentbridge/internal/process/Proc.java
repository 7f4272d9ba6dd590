package dev.agentbridge.internal.process;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.agentbridge.internal.os.Disk;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.stream.LongStream;

/**
 * One process as Linux's {@code /proc} shows it. A pid can be reused; a pid with its start time cannot.
 *
 * @param started clock ticks since boot
 */
record Proc(long pid, long parent, long session, long started, boolean zombie, String name) {

    static Optional<Proc> of(long pid) {
        String stat = read(pid, "stat");
        int nameEnd = stat.lastIndexOf(')');
        if (nameEnd < 0) {
            return Optional.empty();
        }
        String[] fields = stat.substring(nameEnd + 2).split(" ", 21);
        // A leader that has exited shows as a zombie while its other threads run on.
        boolean zombie = (fields[0].equals("Z") || fields[0].equals("X")) && Integer.parseInt(fields[17]) <= 1;
        return Optional.of(new Proc(
                pid,
                Long.parseLong(fields[1]),
                Long.parseLong(fields[3]),
                Long.parseLong(fields[19]),
                zombie,
                stat.substring(stat.indexOf('(') + 1, nameEnd)));
    }

    static LongStream pids() {
        return Disk.names(Path.of("/proc")).stream()
                .filter(name -> Character.isDigit(name.charAt(0)))
                .mapToLong(Long::parseLong);
    }

    /** Tells apart the boots and containers in which the same pid and start time could recur. */
    static String world() {
        try {
            String namespace =
                    Files.readSymbolicLink(Path.of("/proc/self/ns/pid")).toString();
            return Integer.toHexString(
                    (Disk.read(Path.of("/proc/sys/kernel/random/boot_id")).orElse("") + namespace).hashCode());
        } catch (IOException hidden) {
            return "0";
        }
    }

    String identity() {
        return pid + "-" + started;
    }

    /** Whether the environment that it started with has this text in it. */
    boolean carries(String marker) {
        return read(pid, "environ").contains(marker);
    }

    private static String read(long pid, String file) {
        try (InputStream in = new FileInputStream("/proc/" + pid + "/" + file)) {
            return new String(in.readAllBytes(), ISO_8859_1);
        } catch (IOException goneOrNotOurs) {
            return "";
        }
    }
}
