package dev.agentbridge.internal.store;

import com.fasterxml.jackson.databind.JsonNode;
import dev.agentbridge.internal.json.Json;
import dev.agentbridge.model.BridgeException;

/**
 * Format numbers. Every stored document carries its own: the oldest format whose readers understand all that it holds. So one record
 * can need a newer version while older versions go on using the rest of the state directory.
 */
public final class Format {
    /** The format of a document that every version can read. */
    public static final int FIRST = 1;

    /**
     * The format of a task that an older version would run again without its protection, or apply without its checks: one in a sandbox
     * or under a deny rule, and one that is merged, repaired, typed or applied in parts. It is also that of a task whose key, labels or wait for quota an older version would drop.
     */
    public static final int SECOND = 2;

    private static final int NEWEST_READABLE = SECOND;

    private Format() {}

    /** Parses a stored document, and refuses one that is damaged or needs a newer version. */
    public static JsonNode parse(String name, String document) {
        JsonNode json = Json.read(document);
        int format = json.path("format").asInt();
        requireReadable(name, format);
        if (format < FIRST) {
            throw damaged(name, "it is not JSON with a format version");
        }
        return json;
    }

    public static void requireReadable(String name, int format) {
        if (format > NEWEST_READABLE) {
            throw new BridgeException(
                    BridgeException.Code.NEWER_FORMAT,
                    name + " has format " + format + ", and this version reads up to format " + NEWEST_READABLE
                            + "; upgrade Agent Bridge to use it");
        }
    }

    public static BridgeException damaged(String name, String reason) {
        return new BridgeException(
                BridgeException.Code.DAMAGED_RECORD,
                name + " is damaged (" + reason + "); restore it from a backup, or move it away");
    }
}
