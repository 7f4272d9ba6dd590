package dev.agentbridge.internal.core;

import dev.agentbridge.internal.os.Disk;
import dev.agentbridge.model.BridgeException;
import java.io.BufferedOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.zip.CRC32;
import java.util.zip.CheckedInputStream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipException;
import java.util.zip.ZipFile;
import java.util.zip.ZipOutputStream;

/** An export on disk: a zip of a manifest, two masked logs and the provider's file of changes. */
final class ExportFile {
    static final String MANIFEST = "task.json";
    static final String STDOUT = "stdout.log";
    static final String STDERR = "stderr.log";
    static final String CHANGES = "changes.bundle";

    private static final long LARGEST_MANIFEST = 32 << 20;

    private ExportFile() {}

    /** Writes the parts that exist. The file appears whole or not at all. */
    static void write(Path file, Map<String, Path> parts) {
        if (Files.exists(file) && file.toFile().length() > 0 && !isExport(file)) {
            throw new BridgeException(
                    BridgeException.Code.INVALID_REQUEST,
                    file + " exists and is no export; remove it, or choose another name");
        }
        Path draft = file.resolveSibling("." + file.getFileName() + "." + Disk.randomId() + ".tmp");
        try {
            Disk.create(draft);
            try (ZipOutputStream zip = new ZipOutputStream(new BufferedOutputStream(Files.newOutputStream(draft)))) {
                for (Map.Entry<String, Path> part : new TreeMap<>(parts).entrySet()) {
                    if (Files.exists(part.getValue())) {
                        zip.putNextEntry(new ZipEntry(part.getKey()));
                        Files.copy(part.getValue(), zip);
                    }
                }
            }
            Files.move(draft, file, StandardCopyOption.ATOMIC_MOVE);
        } catch (IOException e) {
            draft.toFile().delete();
            throw Disk.failure("write", file, e);
        }
    }

    /** Unpacks the known parts, whatever else the file holds and whatever sizes it claims. */
    static void unpack(Path file, Path directory, long mostBytes) {
        if (!Files.isRegularFile(file)) {
            throw new BridgeException(
                    BridgeException.Code.INVALID_IMPORT, "there is no file " + file + "; check the path");
        }
        try (ZipFile zip = new ZipFile(file.toFile())) {
            if (zip.getEntry(MANIFEST) == null) {
                throw damaged(file, "it has no " + MANIFEST + ", and may be an archive around the export");
            }
            long left = mostBytes;
            for (String name : List.of(MANIFEST, STDOUT, STDERR, CHANGES)) {
                ZipEntry entry = zip.getEntry(name);
                if (entry != null) {
                    left -= copy(
                            file,
                            zip,
                            entry,
                            directory.resolve(name),
                            name.equals(MANIFEST) ? Math.min(left, LARGEST_MANIFEST) : left);
                }
            }
        } catch (ZipException | EOFException | IllegalArgumentException e) {
            throw damaged(file, String.valueOf(e.getMessage()));
        } catch (IOException e) {
            throw Disk.failure("unpack", file, e);
        }
    }

    static BridgeException damaged(Path file, String reason) {
        return new BridgeException(
                BridgeException.Code.INVALID_IMPORT,
                file + " is damaged or is no export (" + reason + "); download or export it again");
    }

    private static boolean isExport(Path file) {
        try (ZipFile zip = new ZipFile(file.toFile())) {
            return zip.getEntry(MANIFEST) != null;
        } catch (IOException noZip) {
            return false;
        }
    }

    private static long copy(Path file, ZipFile zip, ZipEntry entry, Path target, long mostBytes) throws IOException {
        Disk.create(target);
        long copied = 0;
        try (CheckedInputStream in = new CheckedInputStream(zip.getInputStream(entry), new CRC32());
                OutputStream out = Files.newOutputStream(target)) {
            byte[] chunk = new byte[64 * 1024];
            for (int n = in.read(chunk); n >= 0; n = in.read(chunk)) {
                copied += n;
                if (copied > mostBytes) {
                    throw new BridgeException(
                            BridgeException.Code.INVALID_IMPORT,
                            file + " is too large to import; if you trust it, raise limits.import_bytes");
                }
                out.write(chunk, 0, n);
            }
            if (in.getChecksum().getValue() != entry.getCrc()) {
                throw damaged(file, entry.getName() + " fails its checksum");
            }
        }
        return copied;
    }
}
