package dev.agentbridge.cli.mcp;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.modelcontextprotocol.json.McpJsonDefaults;
import io.modelcontextprotocol.spec.McpSchema;
import java.io.BufferedInputStream;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;

/**
 * The lines of the client that are messages. The transport stops reading for good at any other line, and never says that its client has
 * left, so both are dealt with here. Not thread-safe.
 */
final class ClientMessages extends InputStream {
    /** Less than the longest that the transport takes. */
    private static final int LONGEST_LINE = 8 << 20;

    private final InputStream client;
    private final OutputStream answers;
    private final Runnable onEnd;
    private ByteArrayInputStream message = new ByteArrayInputStream(new byte[0]);

    ClientMessages(InputStream client, OutputStream answers, Runnable onEnd) {
        this.client = new BufferedInputStream(client);
        this.answers = answers;
        this.onEnd = onEnd;
    }

    @Override
    public int read() throws IOException {
        return awaitMessage() ? message.read() : -1;
    }

    @Override
    public int read(byte[] bytes, int offset, int length) throws IOException {
        return length == 0 ? 0 : awaitMessage() ? message.read(bytes, offset, length) : -1;
    }

    private boolean awaitMessage() throws IOException {
        try {
            while (message.available() == 0) {
                ByteArrayOutputStream line = new ByteArrayOutputStream();
                int next = client.read();
                if (next < 0) {
                    return false;
                }
                for (; next >= 0 && next != '\n'; next = client.read()) {
                    if (line.size() <= LONGEST_LINE) {
                        line.write(next);
                    }
                }
                take(line);
            }
            return true;
        } finally {
            if (message.available() == 0) {
                onEnd.run();
            }
        }
    }

    private void take(ByteArrayOutputStream line) throws IOException {
        // To JSON a carriage return is a space, and to the transport it is the end of a line.
        String text = line.toString(UTF_8).replace('\r', ' ');
        if (line.size() > LONGEST_LINE) {
            refuse(McpSchema.ErrorCodes.INVALID_REQUEST, "the line is longer than 8 MiB");
        } else if (!text.isBlank()) {
            try {
                McpSchema.deserializeJsonRpcMessage(McpJsonDefaults.getMapper(), text);
                message = new ByteArrayInputStream((text + "\n").getBytes(UTF_8));
            } catch (IOException notJson) {
                refuse(McpSchema.ErrorCodes.PARSE_ERROR, "the line is not a JSON object");
            } catch (RuntimeException notAMessage) {
                refuse(McpSchema.ErrorCodes.INVALID_REQUEST, "the line is not a JSON-RPC message");
            }
        }
    }

    private void refuse(int code, String why) throws IOException {
        String error =
                "{\"jsonrpc\":\"2.0\",\"id\":null,\"error\":{\"code\":" + code + ",\"message\":\"" + why + "\"}}\n";
        // The transport holds this monitor while it writes an answer.
        synchronized (answers) {
            answers.write(error.getBytes(UTF_8));
        }
    }
}
