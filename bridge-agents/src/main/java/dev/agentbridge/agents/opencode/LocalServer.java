package dev.agentbridge.agents.opencode;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import dev.agentbridge.agents.internal.Json;
import dev.agentbridge.model.BridgeException;
import java.io.IOException;
import java.io.OutputStream;
import java.net.HttpURLConnection;
import java.net.InetAddress;
import java.net.Proxy;
import java.net.ServerSocket;
import java.net.URI;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicInteger;

/** The HTTP server that {@code opencode acp} 1.x opens on loopback for one run. Without a password it obeys any local process. */
record LocalServer(int port, String password) {
    private static final int TIMEOUT_MILLIS = 15_000;
    private static final int LONGEST_REPLY = 4 << 20;

    // opencode takes seconds to bind its port. These lie below the ports that a system gives to any new connection
    // meanwhile.
    private static final int FIRST_PORT = 10_000;
    private static final int PORTS = 20_000;
    private static final int MOST_ATTEMPTS = 100;
    private static final AtomicInteger nextPort =
            new AtomicInteger(ThreadLocalRandom.current().nextInt(PORTS));

    /** Picks a port that is free now, and a password. */
    static LocalServer reserve() {
        for (int attempt = 1; ; attempt++) {
            int port = FIRST_PORT + Math.floorMod(nextPort.getAndIncrement(), PORTS);
            try (ServerSocket socket = new ServerSocket(port, 1, InetAddress.getLoopbackAddress())) {
                return new LocalServer(socket.getLocalPort(), UUID.randomUUID().toString());
            } catch (IOException e) {
                if (attempt == MOST_ATTEMPTS) {
                    throw new BridgeException(
                            BridgeException.Code.AGENT_UNAVAILABLE,
                            "there is no local port for opencode: " + e.getMessage(),
                            e);
                }
            }
        }
    }

    List<String> arguments() {
        return List.of("--hostname", "127.0.0.1", "--port", Integer.toString(port));
    }

    Map<String, String> variables() {
        return Map.of("OPENCODE_SERVER_USERNAME", "opencode", "OPENCODE_SERVER_PASSWORD", password);
    }

    /** The reply's document; a missing node if the server answers with an error. */
    JsonNode get(String path) throws IOException {
        return reply(open(path));
    }

    void post(String path, JsonNode document) throws IOException {
        HttpURLConnection connection = open(path);
        connection.setDoOutput(true);
        connection.setRequestProperty("Content-Type", "application/json");
        try (OutputStream out = connection.getOutputStream()) {
            out.write(Json.write(document).getBytes(UTF_8));
        }
        reply(connection);
    }

    private HttpURLConnection open(String path) throws IOException {
        HttpURLConnection connection = (HttpURLConnection)
                URI.create("http://127.0.0.1:" + port + path).toURL().openConnection(Proxy.NO_PROXY);
        connection.setConnectTimeout(TIMEOUT_MILLIS);
        connection.setReadTimeout(TIMEOUT_MILLIS);
        connection.setInstanceFollowRedirects(false);
        connection.setRequestProperty(
                "Authorization",
                "Basic " + Base64.getEncoder().encodeToString(("opencode:" + password).getBytes(UTF_8)));
        return connection;
    }

    private static JsonNode reply(HttpURLConnection connection) throws IOException {
        try {
            if (connection.getResponseCode() == HttpURLConnection.HTTP_UNAUTHORIZED) {
                throw new IOException("it refused the password");
            }
            return connection.getResponseCode() == HttpURLConnection.HTTP_OK
                    ? Json.read(new String(connection.getInputStream().readNBytes(LONGEST_REPLY), UTF_8))
                    : MissingNode.getInstance();
        } finally {
            connection.disconnect();
        }
    }
}
