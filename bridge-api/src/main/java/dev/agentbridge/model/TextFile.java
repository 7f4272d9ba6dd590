package dev.agentbridge.model;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Path;

/** Reads UTF-8 text as people save it: a byte-order mark and the kind of line ending make no difference. The methods
 * throw a {@link BridgeException} with {@code INVALID_REQUEST} for anything else, and are safe on any thread. */
public final class TextFile {
    private static final int LARGEST = 8 << 20;

    private TextFile() {}

    /** Reads a file. The last argument names the content in an error, as "the task" does. */
    public static String read(Path file, String content) {
        try {
            return read(new FileInputStream(file.toFile()), file.toString(), content);
        } catch (IOException e) {
            throw unreadable(content, e);
        }
    }

    /** Reads a stream, which the source names in an error, and closes it. */
    public static String read(InputStream stream, String source, String content) {
        try (stream) {
            byte[] bytes = stream.readNBytes(LARGEST + 1);
            if (bytes.length > LARGEST) {
                throw invalid(source + " is far past the limit on the size of " + content + "; shorten it");
            }
            String text = UTF_8.newDecoder().decode(ByteBuffer.wrap(bytes)).toString();
            if (text.indexOf('\0') >= 0) {
                throw new CharacterCodingException();
            }
            return text.replaceFirst("^\uFEFF", "").replaceAll("\r\n?", "\n").stripTrailing();
        } catch (CharacterCodingException e) {
            throw invalid(source + " is not UTF-8 text; save it as UTF-8");
        } catch (IOException e) {
            throw unreadable(content, e);
        }
    }

    private static BridgeException unreadable(String content, IOException e) {
        return invalid("cannot read " + content + " from " + e.getMessage() + "; check the path");
    }

    private static BridgeException invalid(String message) {
        return new BridgeException(BridgeException.Code.INVALID_REQUEST, message);
    }
}
