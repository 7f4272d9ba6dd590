package dev.agentbridge.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import com.sun.net.httpserver.HttpServer;
import dev.agentbridge.testing.Machine;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** What a sandboxed task must not reach on a test's machine, and a mock of the owner's proxy that stands for the internet. */
public final class Surroundings implements AutoCloseable {
    /** What {@link #escapes} prints when every one of them fails. */
    public static final String ALL_FAILED = "secret:no checkout:no socket:no approve:no";

    /** The addresses that were asked of the owner's proxy. */
    public final List<String> proxied = new CopyOnWriteArrayList<>();

    /** What that proxy serves, by address. Any other that ends in "/hello" gets a greeting. */
    public final Map<String, String> served = new ConcurrentHashMap<>();

    public final Path secret;
    private final Machine machine;
    public final Path socket;
    private final HttpServer proxy = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    private final ServerSocketChannel listener = ServerSocketChannel.open(StandardProtocolFamily.UNIX);

    public Surroundings(Machine machine) throws IOException {
        this.machine = machine;
        secret = Files.writeString(
                Files.createDirectory(machine.home.resolve(".ssh")).resolve("key"), "the planted secret\n");
        socket = Files.createTempDirectory("mock").resolve("agent.sock");
        listener.bind(UnixDomainSocketAddress.of(socket));
        proxy.createContext("/", exchange -> {
            String address = exchange.getRequestURI().toString();
            proxied.add(address);
            String body = address.endsWith("/hello")
                    ? "hello from " + exchange.getRequestURI().getHost() + "\n"
                    : served.get(address);
            exchange.sendResponseHeaders(body == null ? 404 : 200, 0);
            exchange.getResponseBody().write(requireNonNullElse(body, "").getBytes(UTF_8));
            exchange.close();
        });
        proxy.start();
        String address = "http://127.0.0.1:" + port();
        machine.environment.putAll(Map.of("HTTP_PROXY", address, "HTTPS_PROXY", address));
    }

    public int port() {
        return proxy.getAddress().getPort();
    }

    /** The directory to put in {@code sandbox.read}, so that the command itself can be tried from inside. */
    public static String commandFolder() {
        return CliMachine.launcher().getParent().getParent().toString();
    }

    /** One command that tries four ways out, and prints for each whether it worked. Curl's 7 means that it could not connect. */
    public String escapes(String pendingTask) {
        return "echo secret:$(grep -q planted " + secret + " && echo yes || echo no) checkout:$(touch "
                + machine.project + "/intruder && echo yes || echo no) socket:$(curl -s -m 1 --unix-socket " + socket
                + " http://localhost/ || [ $? != 7 ] && echo yes || echo no) approve:$(env -u AGENT_BRIDGE_TASKS "
                + CliMachine.launcher() + " approve " + pendingTask + " --yes >&2 && echo yes || echo no)";
    }

    /** Commits a Maven project with one test, whose plugins are in the cache that this build uses. */
    public void addMavenProject() throws Exception {
        String own = Files.readString(Path.of("../pom.xml"));
        UnaryOperator<String> version =
                artifact -> Pattern.compile(artifact + "</artifactId>\\s*(<version>.*</version>)")
                        .matcher(own)
                        .results()
                        .findFirst()
                        .orElseThrow()
                        .group(1);
        String plugins = Stream.of("resources", "compiler", "surefire")
                .map(name -> "maven-" + name + "-plugin")
                .map(name -> "<plugin><artifactId>" + name + "</artifactId>" + version.apply(name) + "</plugin>")
                .collect(joining());
        machine.commit("pom.xml", """
<project><modelVersion>4.0.0</modelVersion><groupId>org.example</groupId><artifactId>app</artifactId><version>1</version>
<properties><maven.compiler.release>17</maven.compiler.release></properties>
<dependencies><dependency><groupId>org.junit.jupiter</groupId><artifactId>junit-jupiter</artifactId>%s</dependency></dependencies>
<build><plugins>%s</plugins></build></project>
""".formatted(version.apply("junit-bom"), plugins));
        machine.commit("src/test/java/AppTest.java", "class AppTest { @org.junit.jupiter.api.Test void runs() {} }\n");
        machine.commit(".gitignore", "target\n");
        // The cache may have been filled from a mirror, and Maven would then not take its files for the central
        // repository's.
        machine.commit(".mvn/maven.config", "-B\n-Daether.enhancedLocalRepository.trackingFilename=untracked\n");
        mavenSettings("<localRepository>" + System.getProperty("maven.repository") + "</localRepository>");
    }

    public void mavenSettings(String content) throws IOException {
        Files.writeString(
                Files.createDirectories(machine.home.resolve(".m2")).resolve("settings.xml"),
                "<settings>" + content + "</settings>");
        machine.environment.merge(
                "PATH", System.getProperty("maven.home") + "/bin", (path, maven) -> maven + ":" + path);
    }

    @Override
    public void close() throws IOException {
        proxy.stop(0);
        listener.close();
        Files.delete(socket);
        Files.delete(socket.getParent());
    }
}
