package dev.agentbridge.internal.store;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.agentbridge.internal.os.Disk;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Consumer;

/** One append-only log, which is read a piece at a time since it only ever grows. Positions count bytes. */
public record LogFile(Path file) {
    private static final int PIECE = 64 << 10;
    private static final int LONGEST_ENDING = 200;

    public long length() {
        return file.toFile().length();
    }

    /** Also passes on a last line that has no end, which a crash can leave. */
    public void forEachLine(long from, long to, Consumer<String> reader) {
        read(from, to, reader).toString(UTF_8).lines().forEach(reader);
    }

    /** Leaves out a last line that is still being written, and returns the position from which to go on. */
    public long forEachWholeLine(long from, Consumer<String> reader) {
        long to = Math.max(from, length());
        return to - read(from, to, reader).size();
    }

    /** Returns what follows the last line feed. */
    private ByteArrayOutputStream read(long from, long to, Consumer<String> reader) {
        ByteArrayOutputStream pending = new ByteArrayOutputStream();
        if (from >= to) {
            return pending;
        }
        try (RandomAccessFile log = new RandomAccessFile(file.toFile(), "r")) {
            log.seek(from);
            for (long at = from; at < to; at += PIECE) {
                byte[] piece = new byte[(int) Math.min(PIECE, to - at)];
                log.readFully(piece);
                int whole = piece.length;
                while (whole > 0 && piece[whole - 1] != '\n') {
                    whole--;
                }
                if (whole > 0) {
                    pending.write(piece, 0, whole);
                    pending.toString(UTF_8).lines().forEach(reader);
                    pending.reset();
                }
                pending.write(piece, whole, piece.length - whole);
            }
            return pending;
        } catch (IOException e) {
            throw Disk.failure("read", file, e);
        }
    }

    /** The last bytes before a position, by which a reader tells that the log is still the one it read up to there. */
    public String endingAt(long position) {
        byte[] ending = new byte[(int) Math.min(position, LONGEST_ENDING)];
        try (RandomAccessFile log = new RandomAccessFile(file.toFile(), "r")) {
            log.seek(position - ending.length);
            log.readFully(ending);
            return new String(ending, ISO_8859_1);
        } catch (IOException e) {
            throw Disk.failure("read", file, e);
        }
    }

    /** Writing at a given position makes this safe to repeat. */
    void append(long at, List<String> lines) throws IOException {
        if (Disk.create(file)) {
            Disk.syncDirectory(Disk.parent(file));
        }
        try (RandomAccessFile log = new RandomAccessFile(file.toFile(), "rw")) {
            log.seek(Math.max(0, at - 1));
            // A crash can leave half a line, which must not swallow the next one.
            String start = at == 0 || log.read() == '\n' ? "" : "\n";
            log.write((start + String.join("\n", lines) + "\n").getBytes(UTF_8));
            log.getFD().sync();
        }
    }
}
