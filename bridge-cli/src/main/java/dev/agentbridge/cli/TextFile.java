package dev.agentbridge.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Path;

/** Reads UTF-8 text as people save it: a byte-order mark and the kind of line ending make no difference. */
final class TextFile {
    private static final int LARGEST = 8 << 20;

    private TextFile() {}

    /** The last argument names the content in an error, as "the task" does. */
    static String read(Path file, String content) {
        try {
            return read(new FileInputStream(file.toFile()), file.toString(), content);
        } catch (IOException e) {
            throw unreadable(content, e);
        }
    }

    /** Closes the stream. */
    static String read(InputStream stream, String source, String content) {
        try (stream) {
            byte[] bytes = stream.readNBytes(LARGEST + 1);
            if (bytes.length > LARGEST) {
                throw Stop.usage(source + " is far past the limit on the size of " + content + "; shorten it");
            }
            String text = UTF_8.newDecoder().decode(ByteBuffer.wrap(bytes)).toString();
            if (text.indexOf('\0') >= 0) {
                throw new CharacterCodingException();
            }
            return text.replaceFirst("^\uFEFF", "").replaceAll("\r\n?", "\n").stripTrailing();
        } catch (CharacterCodingException e) {
            throw Stop.usage(source + " is not UTF-8 text; save it as UTF-8");
        } catch (IOException e) {
            throw unreadable(content, e);
        }
    }

    private static Stop unreadable(String content, IOException e) {
        return Stop.usage("cannot read " + content + " from " + e.getMessage() + "; check the path");
    }
}
