package dev.agentbridge.internal.os;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** The processes in Linux's {@code /proc}. Start times are clock ticks since boot. */
final class ProcListing implements ProcessListing, ProcessListing.Snapshot {
    private static final int LONGEST_STAT = 2048;

    private static final String SCOPE = bootAndNamespace();

    /** Each process is read only when it is asked for. */
    @Override
    public Snapshot look() {
        return this;
    }

    @Override
    public List<Long> pids() {
        return Disk.names(Path.of("/proc")).stream()
                .filter(name -> Character.isDigit(name.charAt(0)))
                .map(Long::valueOf)
                .toList();
    }

    @Override
    public Optional<Entry> find(long pid) {
        String stat = stat(pid);
        int nameEnd = stat.lastIndexOf(')');
        if (nameEnd < 0) {
            return Optional.empty();
        }
        String[] fields = stat.substring(nameEnd + 2).split(" ", 21);
        // A leader that has exited shows as a zombie while its other threads run on.
        boolean zombie = (fields[0].equals("Z") || fields[0].equals("X")) && Integer.parseInt(fields[17]) <= 1;
        return Optional.of(new Entry(
                pid,
                Long.parseLong(fields[1]),
                Long.parseLong(fields[3]),
                Long.parseLong(fields[19]),
                zombie,
                stat.substring(stat.indexOf('(') + 1, nameEnd),
                marker -> environment(pid).contains(marker)));
    }

    @Override
    public Optional<Long> startOf(long pid) {
        return find(pid).map(Entry::started);
    }

    @Override
    public String scope() {
        return SCOPE;
    }

    @Override
    public boolean showsEveryEnvironment() {
        return true;
    }

    @Override
    public List<String> newSession() {
        return Stream.of("/usr/bin/setsid", "/bin/setsid")
                .filter(file -> Files.isExecutable(Path.of(file)))
                .limit(1)
                .toList();
    }

    private static String bootAndNamespace() {
        try {
            String namespace =
                    Files.readSymbolicLink(Path.of("/proc/self/ns/pid")).toString();
            try (InputStream boot = new FileInputStream("/proc/sys/kernel/random/boot_id")) {
                return Integer.toHexString((new String(boot.readAllBytes(), ISO_8859_1) + namespace).hashCode());
            }
        } catch (IOException hidden) {
            return "0";
        }
    }

    private static String environment(long pid) {
        try (InputStream in = new FileInputStream("/proc/" + pid + "/environ")) {
            return new String(in.readAllBytes(), ISO_8859_1);
        } catch (IOException goneOrNotOurs) {
            return "";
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
