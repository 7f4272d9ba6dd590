package dev.agentbridge.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.OutputStream;
import java.util.Base64;

/** Writes {@code {"patch_base64": ...}} while the patch arrives. Nothing is written before its first byte. */
final class PatchDocument extends OutputStream {
    private final ResultStream out;
    private final OutputStream encoder;
    private boolean begun;

    PatchDocument(ResultStream out) {
        this.out = out;
        this.encoder = Base64.getEncoder().wrap(out);
    }

    boolean hasBegun() {
        return begun;
    }

    @Override
    public void write(int b) throws IOException {
        write(new byte[] {(byte) b}, 0, 1);
    }

    @Override
    public void write(byte[] bytes, int offset, int length) throws IOException {
        begin();
        encoder.write(bytes, offset, length);
    }

    /** Ends the document with the fields of this object, which may have none. */
    void end(JsonObject more) throws IOException {
        begin();
        encoder.close(); // This writes the padding, and leaves a ResultStream open.
        String fields = JsonObject.inert(more.toString()).substring(1);
        out.write(("\"" + (fields.equals("}") ? "" : ",") + fields + System.lineSeparator()).getBytes(UTF_8));
    }

    private void begin() throws IOException {
        if (!begun) {
            begun = true;
            out.write("{\"patch_base64\":\"".getBytes(UTF_8));
        }
    }
}
