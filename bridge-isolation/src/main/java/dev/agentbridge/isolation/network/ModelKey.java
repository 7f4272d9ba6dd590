package dev.agentbridge.isolation.network;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.agentbridge.internal.os.Platform;
import dev.agentbridge.model.BridgeException;
import dev.agentbridge.spi.KeyRelay;
import dev.agentbridge.spi.SandboxProvider;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** A model's key, which goes only with the calls that make the model answer. Thread-safe. */
final class ModelKey implements SecretRelay.Secret {
    /** What a client may put between the base address and a call. */
    private static final String PREFIX = "(?:openai/|anthropic/)?(?:v\\d\\w*/)?(?:deployments/[^/]+/)?";

    private static final Pattern POSTED = Pattern.compile(PREFIX
            + "(?:responses(?:/compact|/input_tokens)?|messages(?:/count_tokens)?|chat(?:/completions)?|completions|embeddings"
            + "|(?:projects/[^/]+/locations/[^/]+/)?(?:publishers/[^/]+/)?models/[^/]+:(?:(?:streamG|g)enerateContent|countTokens|embedContent|(?:streamR|r)awPredict)"
            + "|model/[^/]+/(?:invoke|invoke-with-response-stream|converse|converse-stream|count-tokens))");
    private static final Pattern FETCHED = Pattern.compile(PREFIX + "models(?:/[^/]+)?");

    private final KeyRelay relay;
    private final SandboxProvider.Context context;
    private String printed = "";
    private long printedAt;

    ModelKey(KeyRelay relay, SandboxProvider.Context context) {
        this.relay = relay;
        this.context = context;
    }

    @Override
    public boolean isFor(String method, String path) {
        return method.equals("POST")
                ? POSTED.matcher(path).matches()
                : method.equals("GET") && FETCHED.matcher(path).matches();
    }

    /** A client that wants a WebSocket goes on with plain requests after a 426. */
    @Override
    public Rejection refusal(String method, String path) {
        return method.equals("GET") && path.endsWith("/responses")
                ? new Rejection(426, "The sandbox's relay has no WebSockets")
                : new Rejection(403, "The sandbox's relay passes on only calls to the model");
    }

    @Override
    public Map<String, String> headersFor(ProxyRequest request) throws IOException {
        Map<String, String> headers = new HashMap<>(relay.headers());
        if (headers.keySet().stream().anyMatch(name -> request.headerContains(name, KeyRelay.PLACEHOLDER))) {
            headers.keySet().removeIf(name -> !request.headerContains(name, KeyRelay.PLACEHOLDER));
        }
        if (relay.helper().isPresent()) {
            String key = keyFrom(relay.helper().get());
            headers.replaceAll((name, value) -> value.replace(KeyRelay.PLACEHOLDER, key));
        }
        return headers;
    }

    @Override
    public synchronized void rejected() {
        printed = "";
    }

    private synchronized String keyFrom(KeyRelay.Helper helper) throws IOException {
        if (printed.isEmpty()
                || System.nanoTime() - printedAt >= helper.keyLife().toNanos()) {
            printed = run(helper);
            printedAt = System.nanoTime();
        }
        return printed;
    }

    private String run(KeyRelay.Helper helper) throws IOException {
        String command = String.join(" ", helper.command());
        if (Stream.concat(Stream.of(context.root()), context.writable().stream())
                .anyMatch(folder -> command.contains(folder + "/"))) {
            throw noKey("lies where the task can write, so it is not run; move it");
        }
        Map<String, String> environment = new HashMap<>(context.ownerEnvironment());
        environment.putAll(helper.variables());
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        int exitCode;
        try {
            // The shell finds the program on the PATH, and takes its arguments as they are.
            List<String> found = Stream.concat(
                            Stream.of("/bin/sh", "-c", "exec \"$@\"", "helper"), helper.command().stream())
                    .toList();
            exitCode = context.supervision()
                    .run(
                            "the key's helper",
                            found,
                            environment,
                            Platform.home(environment),
                            new byte[0],
                            out,
                            OutputStream.nullOutputStream());
        } catch (IOException | BridgeException e) {
            throw noKey("did not run: " + e.getMessage());
        }
        String key = out.toString(UTF_8).strip();
        if (exitCode != 0 || !key.matches("[!-~]+")) {
            throw noKey((exitCode != 0 ? "exited with " + exitCode : "did not print just a key")
                    + "; run it yourself to see why");
        }
        return key;
    }

    private Rejection noKey(String why) {
        context.warn("the helper for the model's key " + why);
        return new Rejection(401, "The helper for the model's key " + why);
    }
}
