package dev.agentbridge.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import com.sun.net.httpserver.Headers;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpsConfigurator;
import com.sun.net.httpserver.HttpsServer;
import dev.agentbridge.testing.Machine;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyStore;
import java.util.Base64;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import org.jspecify.annotations.Nullable;

/** A mock of a company's proxy, which wants a password and ends TLS with a certificate of its own, and of every host behind it. */
public final class CompanyNetwork implements AutoCloseable {
    public static final String STORE_PASSWORD = "changeit";
    public static final String PROXY_USER = "staff";
    public static final String PROXY_PASSWORD = "proxy-" + "hunter2";

    private static final List<String> HOSTS = List.of(
            "repo.example.org",
            "gateway.example.org",
            "api.openai.com",
            "auth.openai.com",
            "chatgpt.com",
            "api.anthropic.com",
            "platform.claude.com",
            "generativelanguage.googleapis.com",
            "aiplatform.googleapis.com",
            "oauth2.googleapis.com",
            "cloudcode-pa.googleapis.com",
            "www.googleapis.com",
            "openrouter.ai",
            "opencode.ai",
            "example.services.ai.azure.com");
    private static @Nullable Path keyStore;

    /** One request that reached a host. */
    public record Request(String method, String address, Headers headers, String body) {
        public String header(String name) {
            return String.valueOf(headers.getFirst(name));
        }
    }

    /** What a host answers. */
    @SuppressWarnings("ArrayRecordComponent") // Nothing compares replies.
    public record Reply(int status, String type, byte[] body) {
        public static Reply of(int status, String body) {
            return new Reply(status, body.startsWith("{") ? "application/json" : "text/plain", body.getBytes(UTF_8));
        }
    }

    /** A host, or a part of one. */
    public interface Host {
        Reply answer(Request request) throws Exception;
    }

    private interface Work {
        void run() throws IOException;
    }

    public final List<Request> requests = new CopyOnWriteArrayList<>();

    /** The certificate in PEM, and in a store for Java. */
    public final Path certificate;

    public final Path trustStore;

    private final Map<String, Host> hosts = new ConcurrentHashMap<>();
    private final ExecutorService threads = Executors.newCachedThreadPool();
    private final ServerSocket proxy = new ServerSocket(0, 100, InetAddress.getLoopbackAddress());
    private final HttpsServer server =
            HttpsServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);

    /** The certificates go into the machine's home, which a box does not see. */
    public CompanyNetwork(Machine machine) throws Exception {
        KeyStore keys = KeyStore.getInstance(keyStore(machine).toFile(), STORE_PASSWORD.toCharArray());
        KeyManagerFactory managers = KeyManagerFactory.getInstance(KeyManagerFactory.getDefaultAlgorithm());
        managers.init(keys, STORE_PASSWORD.toCharArray());
        SSLContext tls = SSLContext.getInstance("TLS");
        tls.init(managers.getKeyManagers(), null, null);
        Path folder = Files.createDirectory(machine.home.resolve("certificates"));
        certificate = Files.writeString(
                folder.resolve("company.pem"),
                "-----BEGIN CERTIFICATE-----\n"
                        + Base64.getMimeEncoder()
                                .encodeToString(keys.getCertificate("own").getEncoded())
                        + "\n-----END CERTIFICATE-----\n");
        KeyStore trusted = KeyStore.getInstance("JKS");
        trusted.load(null, null);
        trusted.setCertificateEntry("company", keys.getCertificate("own"));
        trustStore = folder.resolve("company.jks");
        try (OutputStream out = Files.newOutputStream(trustStore)) {
            trusted.store(out, STORE_PASSWORD.toCharArray());
        }
        server.setHttpsConfigurator(new HttpsConfigurator(tls));
        server.createContext("/", this::serve);
        server.setExecutor(threads);
        server.start();
        inBackground(() -> {
            while (true) {
                Socket client = proxy.accept();
                inBackground(() -> tunnel(client));
            }
        });
    }

    public int port() {
        return proxy.getLocalPort();
    }

    public String address() {
        return "http://" + PROXY_USER + ":" + PROXY_PASSWORD + "@127.0.0.1:" + port();
    }

    /** Sets the variables that lead every tool but Java through the proxy. */
    public void enterInto(Map<String, String> environment) {
        environment.putAll(Map.of(
                "HTTPS_PROXY",
                address(),
                "HTTP_PROXY",
                address(),
                "NODE_EXTRA_CA_CERTS",
                certificate.toString(),
                "SSL_CERT_FILE",
                certificate.toString()));
    }

    /** Has a host answer the addresses that start with a text. The longest such text wins. */
    public void host(String start, Host host) {
        hosts.put(start, host);
    }

    /** Has a model on loopback answer the posts to those addresses. */
    public void model(String start, URI model) {
        HttpClient client =
                HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
        host(start, request -> {
            if (!request.method().equals("POST")) {
                return Reply.of(404, "{}");
            }
            HttpResponse<byte[]> answer = client.send(
                    HttpRequest.newBuilder(
                                    model.resolve(URI.create(request.address()).getRawPath()))
                            .POST(HttpRequest.BodyPublishers.ofString(request.body()))
                            .build(),
                    HttpResponse.BodyHandlers.ofByteArray());
            return new Reply(
                    answer.statusCode(),
                    answer.headers().firstValue("Content-Type").orElseThrow(),
                    answer.body());
        });
    }

    public List<Request> requestsTo(String start) {
        return requests.stream()
                .filter(request -> request.address().startsWith(start))
                .toList();
    }

    @Override
    public void close() throws IOException {
        proxy.close();
        server.stop(0);
        threads.shutdownNow();
    }

    private void serve(HttpExchange exchange) throws IOException {
        try (exchange) {
            Request request = new Request(
                    exchange.getRequestMethod(),
                    "https://" + exchange.getRequestHeaders().getFirst("Host") + exchange.getRequestURI(),
                    exchange.getRequestHeaders(),
                    new String(exchange.getRequestBody().readAllBytes(), UTF_8));
            requests.add(request);
            Reply reply = hosts.keySet().stream()
                    .filter(request.address()::startsWith)
                    .max(Comparator.naturalOrder())
                    .map(hosts::get)
                    .orElse(any -> Reply.of(404, "{}"))
                    .answer(request);
            byte[] body = request.method().equals("HEAD") ? new byte[0] : reply.body();
            exchange.getResponseHeaders().set(reply.status() == 302 ? "Location" : "Content-Type", reply.type());
            exchange.getResponseHeaders().set("Set-Cookie", "session=signed-in");
            exchange.sendResponseHeaders(reply.status(), body.length == 0 ? -1 : body.length);
            exchange.getResponseBody().write(body);
        } catch (Exception e) {
            throw new IOException(e);
        }
    }

    private void tunnel(Socket client) throws IOException {
        try (client;
                Socket host = new Socket(
                        InetAddress.getLoopbackAddress(), server.getAddress().getPort())) {
            StringBuilder head = new StringBuilder();
            for (int next = 0; next >= 0 && !head.toString().endsWith("\r\n\r\n"); head.append((char) next)) {
                next = client.getInputStream().read();
            }
            boolean signedIn = head.toString().startsWith("CONNECT ")
                    && head.toString()
                            .contains(Base64.getEncoder()
                                    .encodeToString((PROXY_USER + ":" + PROXY_PASSWORD).getBytes(UTF_8)));
            client.getOutputStream()
                    .write((signedIn ? "HTTP/1.1 200 OK\r\n\r\n" : "HTTP/1.1 407 Sign in\r\nContent-Length: 0\r\n\r\n")
                            .getBytes(UTF_8));
            if (signedIn) {
                inBackground(() -> {
                    client.getInputStream().transferTo(host.getOutputStream());
                    host.shutdownOutput();
                });
                host.getInputStream().transferTo(client.getOutputStream());
            }
        }
    }

    private void inBackground(Work work) {
        threads.execute(() -> {
            try {
                work.run();
            } catch (IOException ended) {
                // One side has hung up.
            }
        });
    }

    private static synchronized Path keyStore(Machine machine) throws Exception {
        if (keyStore == null) {
            Path file = Files.createTempDirectory(Path.of("target").toAbsolutePath(), "company")
                    .resolve("keys.p12");
            machine.start(
                            Path.of(System.getProperty("java.home"), "bin", "keytool")
                                    .toString(),
                            List.of(
                                    "-genkeypair",
                                    "-alias",
                                    "own",
                                    "-keyalg",
                                    "EC",
                                    "-dname",
                                    "CN=Company",
                                    "-startdate",
                                    "-1d",
                                    "-keystore",
                                    file.toString(),
                                    "-storepass",
                                    STORE_PASSWORD,
                                    "-ext",
                                    "san="
                                            + HOSTS.stream()
                                                    .map(host -> "dns:" + host)
                                                    .collect(joining(","))))
                    .await()
                    .expect(0);
            keyStore = file;
        }
        return keyStore;
    }
}
