package dev.agentbridge.internal.os;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/**
 * One process as Linux's {@code /proc} shows it. A pid can be reused; a pid with its start time cannot.
 *
 * @param started clock ticks since boot
 */
record LinuxProcess(long pid, long parent, long session, long started, boolean zombie, String name) {

    private static final int LONGEST_STAT = 2048;

    /** Tells apart the boots and containers in which the same pid and start time could recur. */
    static final String BOOT_AND_NAMESPACE = bootAndNamespace();

    static Optional<LinuxProcess> of(long pid) {
        String stat = stat(pid);
        int nameEnd = stat.lastIndexOf(')');
        if (nameEnd < 0) {
            return Optional.empty();
        }
        String[] fields = stat.substring(nameEnd + 2).split(" ", 21);
        // A leader that has exited shows as a zombie while its other threads run on.
        boolean zombie = (fields[0].equals("Z") || fields[0].equals("X")) && Integer.parseInt(fields[17]) <= 1;
        return Optional.of(new LinuxProcess(
                pid,
                Long.parseLong(fields[1]),
                Long.parseLong(fields[3]),
                Long.parseLong(fields[19]),
                zombie,
                stat.substring(stat.indexOf('(') + 1, nameEnd)));
    }

    static List<Long> pids() {
        return Disk.names(Path.of("/proc")).stream()
                .filter(name -> Character.isDigit(name.charAt(0)))
                .map(Long::valueOf)
                .toList();
    }

    private static String bootAndNamespace() {
        try {
            String namespace =
                    Files.readSymbolicLink(Path.of("/proc/self/ns/pid")).toString();
            return Integer.toHexString(
                    (Disk.read(Path.of("/proc/sys/kernel/random/boot_id")).orElse("") + namespace).hashCode());
        } catch (IOException hidden) {
            return "0";
        }
    }

    /** Names this process within one boot and one container. */
    String identity() {
        return pid + "-" + started;
    }

    /** Names this process to other JVMs, which may run after a reboot or in another container. */
    String sharedIdentity() {
        return identity() + "." + BOOT_AND_NAMESPACE;
    }

    /** The identity inside a shared one, unless that comes from another boot or container. */
    static Optional<String> localIdentity(String shared) {
        String[] parts = shared.split("\\.", -1);
        return parts.length == 2 && parts[1].equals(BOOT_AND_NAMESPACE) ? Optional.of(parts[0]) : Optional.empty();
    }

    /** Whether the environment that it started with has this text in it. */
    boolean carries(String marker) {
        try (InputStream in = new FileInputStream("/proc/" + pid + "/environ")) {
            return new String(in.readAllBytes(), ISO_8859_1).contains(marker);
        } catch (IOException goneOrNotOurs) {
            return false;
        }
    }

    /** One read is enough for the whole line. A scan calls this for every process, so each further system call would add up. */
    private static String stat(long pid) {
        try (InputStream in = new FileInputStream("/proc/" + pid + "/stat")) {
            byte[] line = new byte[LONGEST_STAT];
            return new String(line, 0, Math.max(0, in.read(line)), ISO_8859_1);
        } catch (IOException gone) {
            return "";
        }
    }
}
