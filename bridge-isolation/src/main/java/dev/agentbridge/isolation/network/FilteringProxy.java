package dev.agentbridge.isolation.network;

import java.io.IOException;
import java.util.List;
import java.util.Optional;
import javax.net.ssl.SSLContext;

/**
 * An HTTP proxy of one box. Each connection leads to one host, and only after the bridge has admitted it. Thread-safe.
 *
 * @param exits the box's other ports
 * @param registries those whose requests get a password on the way
 * @param identity what the client is shown in place of their certificates; needed only if one has TLS
 */
record FilteringProxy(Exits exits, OwnersProxy ownersProxy, List<SecretRelay> registries, Optional<SSLContext> identity)
        implements Exit {
    static final String TUNNEL_OPEN = "HTTP/1.1 200 Connection established\r\n\r\n";

    @Override
    public void serve(Call call) throws IOException {
        ProxyRequest request = ProxyRequest.read(call.client().in())
                .orElseThrow(() ->
                        new Rejection(400, "The sandbox's proxy takes only CONNECT and requests for http addresses"));
        // Some tools send even their requests for loopback to a proxy that is in their own settings.
        if (request.host().equals("127.0.0.1")
                && !request.isTunnel()
                && exits.at(request.port()).orElse(this) instanceof SecretRelay relay) {
            relay.serve(call, request);
            return;
        }
        List<SecretRelay> onHost = registries.stream()
                .filter(registry -> registry.isOnHostOf(request))
                .toList();
        if (onHost.isEmpty()) {
            passOn(call, request);
            return;
        }
        if (request.isTunnel()) {
            call.endTunnelHere(identity.orElseThrow());
        }
        SecretRelay.passOn(call, request.isTunnel() ? onHost.get(0).read(call) : request, onHost);
    }

    private void passOn(Call call, ProxyRequest request) throws IOException {
        Connection client = call.client();
        Optional<OwnersProxy.Upstream> upstream = ownersProxy.upstreamFor(request);
        Connection server = call.dial(request, upstream);
        if (upstream.isPresent()) {
            server.send(request.headForProxy(upstream.get().authorization()));
        } else if (request.isTunnel()) {
            client.send(TUNNEL_OPEN);
        } else {
            server.send(request.headForServer());
        }
        if (request.isTunnel() && upstream.isPresent()) {
            String head = ProxyRequest.readHead(server.in());
            client.send(head);
            // After a refusal, what the client sent next would be a request of its own to the owner's proxy.
            if (!isSuccess(head)) {
                return;
            }
        }
        call.upload(
                server,
                request.isTunnel() ? () -> client.copyTo(server) : () -> request.copyBody(client.in(), server.out()));
        server.copyTo(client);
    }

    static boolean isSuccess(String responseHead) {
        return responseHead.matches("(?s)HTTP/\\S+ 2.*");
    }
}
