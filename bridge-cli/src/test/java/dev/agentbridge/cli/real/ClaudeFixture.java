package dev.agentbridge.cli.real;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;

/** A machine with Claude Code, whose proxy is a loopback server that notes each request and forwards none. */
abstract class ClaudeFixture extends RealAgentFixture {
    static final String[] DELEGATE = {"delegate", "--isolation", "none", "Do it"};

    /** The first line of each request that would have left the machine. */
    final List<String> proxied = new CopyOnWriteArrayList<>();

    private ServerSocket proxy;

    @BeforeEach
    void useClaudeBehindAProxy() throws IOException {
        use(RealAgent.CLAUDE);
        ownerSettings(Map.of());
        proxy = new ServerSocket(0, 0, InetAddress.getLoopbackAddress());
        String address = "http://127.0.0.1:" + proxy.getLocalPort();
        machine.environment.putAll(Map.of("HTTPS_PROXY", address, "HTTP_PROXY", address, "NO_PROXY", "127.0.0.1"));
        new Thread(this::refuseEveryRequest).start();
    }

    @AfterEach
    void stopProxy() throws IOException {
        proxy.close();
    }

    /** Replaces the owner's settings. WebFetch's preflight, which asks the vendor about each host, stays off. */
    void ownerSettings(Map<String, ?> settings) throws IOException {
        Map<String, Object> all = new HashMap<>(settings);
        all.put("skipWebFetchPreflight", true);
        Files.writeString(
                Files.createDirectories(machine.home.resolve(".claude")).resolve("settings.json"), json(all));
    }

    /** Makes a command the owner's MCP server "notes". */
    void ownerMcpServer(List<String> command) throws IOException {
        Map<String, ?> server = Map.of("command", command.get(0), "args", command.subList(1, command.size()));
        Files.writeString(machine.home.resolve(".claude.json"), json(Map.of("mcpServers", Map.of("notes", server))));
    }

    /** A run that would hold any request, and give it up at once, if it is live. */
    static String[] delegate(boolean live) {
        return Stream.concat(Stream.of(DELEGATE), live ? Stream.of("--wait-for-approval", "1s") : Stream.of())
                .toArray(String[]::new);
    }

    static Map<String, ?> hook(String event, String command) {
        return Map.of(event, List.of(Map.of("hooks", List.of(Map.of("type", "command", "command", command)))));
    }

    static String json(Object value) throws IOException {
        return new ObjectMapper().writeValueAsString(value);
    }

    private void refuseEveryRequest() {
        while (!proxy.isClosed()) {
            try (Socket client = proxy.accept()) {
                proxied.add(new BufferedReader(new InputStreamReader(client.getInputStream(), UTF_8)).readLine());
                client.getOutputStream().write("HTTP/1.1 403 Forbidden\r\nContent-Length: 0\r\n\r\n".getBytes(UTF_8));
            } catch (IOException closed) {
                // Either the client hung up, or the test is over.
            }
        }
    }
}
