package dev.agentbridge.internal.store;

import com.fasterxml.jackson.databind.JsonNode;
import dev.agentbridge.internal.json.Json;
import dev.agentbridge.model.BridgeException;

/**
 * The format number that each stored document carries. A version writes its own, reads the earlier ones, and refuses a later one.
 */
public final class Format {
    public static final int CURRENT = 3;

    private Format() {}

    /** Parses a stored document, and refuses one that is damaged or needs a newer version. */
    public static JsonNode parse(String name, String document) {
        JsonNode json = Json.read(document);
        int format = json.path("format").asInt();
        requireReadable(name, format);
        if (format < 1) {
            throw damaged(name, "it is not JSON with a format version");
        }
        return json;
    }

    public static void requireReadable(String name, int format) {
        if (format > CURRENT) {
            throw new BridgeException(
                    BridgeException.Code.NEWER_FORMAT,
                    name + " has format " + format + ", and this version reads up to format " + CURRENT
                            + "; upgrade Agent Bridge to use it");
        }
    }

    public static BridgeException damaged(String name, String reason) {
        return new BridgeException(
                BridgeException.Code.DAMAGED_RECORD,
                name + " is damaged (" + reason + "); restore it from a backup, or move it away");
    }
}
