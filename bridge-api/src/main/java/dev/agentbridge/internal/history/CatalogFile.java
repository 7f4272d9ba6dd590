package dev.agentbridge.internal.history;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.agentbridge.internal.os.Disk;
import dev.agentbridge.internal.store.WriteTracker;
import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.zip.CRC32;

/**
 * Every task's entry, newest first, which holds for all records but those written in a {@link WriteTracker}'s period. It is stored in binary, since
 * a command that has just started must read a hundred thousand entries in a few milliseconds.
 */
record CatalogFile(String period, List<CatalogEntry> entries) {
    static final CatalogFile NONE = new CatalogFile("", List.of());

    /** A file that is missing or damaged is as good as none. */
    static CatalogFile read(Path file) {
        try {
            ByteBuffer in = ByteBuffer.wrap(Files.readAllBytes(file));
            if (in.getLong() != checksum(in.slice())) {
                return NONE;
            }
            String period = text(in);
            List<CatalogEntry> entries = new ArrayList<>();
            while (in.hasRemaining()) {
                entries.add(new CatalogEntry(
                        text(in),
                        Instant.ofEpochSecond(in.getLong(), in.getInt()),
                        in.getLong(),
                        in.getLong(),
                        in.getLong(),
                        Optional.empty()));
            }
            return new CatalogFile(period, entries);
        } catch (IOException | BufferUnderflowException e) {
            return NONE;
        }
    }

    boolean has(CatalogEntry entry) {
        int place = Collections.binarySearch(entries, entry);
        return place >= 0 && entries.get(place).equals(entry);
    }

    void write(Path file) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        DataOutputStream out = new DataOutputStream(bytes);
        out.writeLong(0);
        out.writeUTF(period);
        for (CatalogEntry entry : entries) {
            out.writeUTF(entry.id());
            Instant created = entry.createdAt();
            out.writeLong(created.getEpochSecond());
            out.writeInt(created.getNano());
            out.writeLong(entry.sequence());
            out.writeLong(entry.settledAt());
            out.writeLong(entry.writtenAt());
        }
        ByteBuffer whole = ByteBuffer.wrap(bytes.toByteArray());
        Disk.replace(
                file,
                whole.putLong(0, checksum(whole.position(Long.BYTES).slice())).array());
    }

    private static String text(ByteBuffer in) {
        byte[] bytes = new byte[in.getShort()];
        in.get(bytes);
        return new String(bytes, UTF_8);
    }

    private static long checksum(ByteBuffer content) {
        CRC32 sum = new CRC32();
        sum.update(content);
        return sum.getValue();
    }
}
