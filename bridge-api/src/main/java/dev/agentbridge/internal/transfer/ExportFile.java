package dev.agentbridge.internal.transfer;

import dev.agentbridge.internal.config.Limits;
import dev.agentbridge.internal.json.Json;
import dev.agentbridge.internal.os.Disk;
import dev.agentbridge.internal.os.Platform;
import dev.agentbridge.model.BridgeException;
import java.io.BufferedOutputStream;
import java.io.EOFException;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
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

    private static final long MANIFEST_BYTES_BESIDE_THE_REQUEST = 8 << 20;
    /** How much longer text outside ASCII gets when JSON escapes it. */
    private static final int ESCAPED_GROWTH = 3;
    /** More than the highest limits on owned paths, criteria and refusals add up to. */
    private static final int MOST_MANIFEST_VALUES = 200_000;

    private static final int LONGEST_REASON = 2000;

    private ExportFile() {}

    /** Writes the parts that exist. The file appears whole or not at all. */
    static void write(Path file, Map<String, Path> parts) {
        // The final rename replaces whatever has this name, even a device or a pipe, so only an earlier export may be
        // there.
        if (Files.exists(file) && !(Files.isRegularFile(file) && (file.toFile().length() == 0 || isExport(file)))) {
            throw new BridgeException(
                    BridgeException.Code.INVALID_REQUEST,
                    file + " exists and is no export; remove it, or choose another name");
        }
        Path target = Platform.real(file);
        Path draft = target.resolveSibling("." + target.getFileName() + "." + Disk.randomId() + ".tmp");
        try {
            Disk.create(draft);
            try (FileOutputStream out = new FileOutputStream(draft.toFile());
                    ZipOutputStream zip = new ZipOutputStream(new BufferedOutputStream(out))) {
                for (Map.Entry<String, Path> part : new TreeMap<>(parts).entrySet()) {
                    if (Files.exists(part.getValue())) {
                        zip.putNextEntry(new ZipEntry(part.getKey()));
                        Files.copy(part.getValue(), zip);
                    }
                }
                zip.finish();
                zip.flush();
                // Some file systems report a full disk only now.
                out.getFD().sync();
            }
            Disk.rename(draft, target);
        } catch (IOException e) {
            draft.toFile().delete();
            throw Disk.failure("write", file, e);
        }
    }

    /** Unpacks the known parts, whatever else the file holds and whatever sizes it claims. */
    static void unpack(Path file, Path directory, Limits limits) {
        if (!Files.isRegularFile(file)) {
            throw new BridgeException(
                    BridgeException.Code.INVALID_IMPORT, "there is no file " + file + "; check the path");
        }
        try (ZipFile zip = new ZipFile(file.toFile())) {
            if (zip.getEntry(MANIFEST) == null) {
                throw damaged(file, "it has no " + MANIFEST + ", and may be an archive around the export");
            }
            long largestManifest = MANIFEST_BYTES_BESIDE_THE_REQUEST + ESCAPED_GROWTH * limits.requestBytes();
            long left = limits.importBytes();
            for (String name : List.of(MANIFEST, STDOUT, STDERR, CHANGES)) {
                ZipEntry entry = zip.getEntry(name);
                if (entry != null) {
                    long room = name.equals(MANIFEST) ? Math.min(left, largestManifest) : left;
                    String excess = room < left
                            ? "its " + MANIFEST + " is past the limit of " + room
                                    + " bytes; if you trust it, raise limits.request_bytes"
                            : "it unpacks to more than " + limits.importBytes()
                                    + " bytes; if you trust it, raise limits.import_bytes";
                    left -= copy(file, zip, entry, directory.resolve(name), room, excess);
                }
            }
        } catch (ZipException | EOFException | IllegalArgumentException e) {
            throw damaged(file, String.valueOf(e.getMessage()));
        } catch (IOException e) {
            throw Disk.failure("unpack", file, e);
        }
    }

    /** The text of the unpacked manifest. One with too many values is refused, since parsing it would take many times its size in memory. */
    static String manifest(Path file, Path directory) {
        String text = Disk.read(directory.resolve(MANIFEST)).orElse("");
        if (Json.hasMoreValuesThan(MOST_MANIFEST_VALUES, text)) {
            throw tooLarge(
                    file,
                    "its " + MANIFEST + " is past the limit of " + MOST_MANIFEST_VALUES + " values; export it again");
        }
        return text;
    }

    static BridgeException damaged(Path file, String reason) {
        String brief = reason.length() > LONGEST_REASON ? reason.substring(0, LONGEST_REASON) + " [cut]" : reason;
        return new BridgeException(
                BridgeException.Code.INVALID_IMPORT,
                file + " is damaged or is no export (" + brief + "); download or export it again");
    }

    private static BridgeException tooLarge(Path file, String excess) {
        return new BridgeException(BridgeException.Code.INVALID_IMPORT, file + " is too large to import: " + excess);
    }

    private static boolean isExport(Path file) {
        try (ZipFile zip = new ZipFile(file.toFile())) {
            return zip.getEntry(MANIFEST) != null;
        } catch (IOException noZip) {
            return false;
        }
    }

    private static long copy(Path file, ZipFile zip, ZipEntry entry, Path target, long mostBytes, String excess)
            throws IOException {
        Disk.create(target);
        long copied = 0;
        try (CheckedInputStream in = new CheckedInputStream(zip.getInputStream(entry), new CRC32());
                OutputStream out = Files.newOutputStream(target)) {
            byte[] chunk = new byte[64 * 1024];
            for (int n = in.read(chunk); n >= 0; n = in.read(chunk)) {
                copied += n;
                if (copied > mostBytes) {
                    throw tooLarge(file, excess);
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
