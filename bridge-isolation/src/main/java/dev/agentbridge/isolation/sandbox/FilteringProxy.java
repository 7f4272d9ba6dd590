package dev.agentbridge.isolation.sandbox;

import dev.agentbridge.spi.SandboxProvider;
import java.io.IOException;
import java.net.InetAddress;
import java.util.List;
import java.util.Optional;

/** The HTTP proxy of one box. Each connection leads to one host, and only after the bridge has admitted it. Thread-safe. */
record FilteringProxy(SandboxProvider.Context context, OwnersProxy ownersProxy) {
    /** A connection that was made for a client, and the work of passing on what the client sends. */
    record Route(Connection server, NetworkGate.Transfer upload) {}

    /** Reads the client's request, and waits for the decision on it. Empty if the client has been given an error. */
    Optional<Route> route(Connection client) throws IOException {
        ProxyRequest request = ProxyRequest.read(client.in()).orElse(null);
        if (request == null) {
            return answer(client, 400, "The sandbox's proxy takes only CONNECT and requests for http addresses");
        }
        String host = request.host();
        boolean listed = context.isListed(host, request.port());
        // No other name is looked up before it is admitted, since a lookup alone can carry data out.
        if (!listed && LocalAddresses.isWrittenAsLocal(host)) {
            return refuseAsLocal(client, host);
        }
        if (context.admit(host, request.port()).join() == SandboxProvider.Admission.REFUSED) {
            // Maven prints the reason phrase, so that is where the grant is named.
            return answer(client, 403, "Refused by the sandbox; the owner can grant host:" + host);
        }
        Optional<OwnersProxy.Upstream> upstream = ownersProxy.upstreamFor(request);
        List<InetAddress> addresses = listed && upstream.isPresent() ? List.of() : LocalAddresses.lookUp(host);
        if (!listed && addresses.stream().anyMatch(LocalAddresses::isLocal)) {
            return refuseAsLocal(client, host);
        }
        Connection server;
        try {
            // The addresses that were checked are the ones dialled, since a second lookup could give others.
            server = upstream.isPresent()
                    ? Connection.to(
                            LocalAddresses.lookUp(upstream.get().host()),
                            upstream.get().port())
                    : Connection.to(addresses, request.port());
        } catch (IOException e) {
            return answer(
                    client,
                    502,
                    "The sandbox cannot reach " + (upstream.isPresent() ? "the owner's proxy" : host) + ": "
                            + e.getMessage());
        }
        return Optional.of(begin(request, client, server, upstream));
    }

    private static Route begin(
            ProxyRequest request, Connection client, Connection server, Optional<OwnersProxy.Upstream> upstream)
            throws IOException {
        try {
            if (upstream.isPresent()) {
                server.send(request.headForProxy(upstream.get().authorization()));
            } else if (request.isTunnel()) {
                client.send("HTTP/1.1 200 Connection established\r\n\r\n");
            } else {
                server.send(request.headForServer());
            }
            if (!request.isTunnel()) {
                return new Route(server, () -> request.copyBody(client.in(), server.out()));
            }
            if (upstream.isPresent()) {
                String head = ProxyRequest.readHead(server.in());
                client.send(head);
                // After a refusal, what the client sent next would be a request of its own to the owner's proxy.
                if (!head.matches("(?s)HTTP/\\S+ 2.*")) {
                    throw new IOException("the owner's proxy refused");
                }
            }
            return new Route(server, () -> client.copyTo(server));
        } catch (IOException e) {
            server.close();
            throw e;
        }
    }

    private Optional<Route> refuseAsLocal(Connection client, String host) throws IOException {
        context.refusedAsLocal(host);
        return answer(client, 403, "Refused by the sandbox, since " + host + " has a local address");
    }

    private static Optional<Route> answer(Connection client, int status, String reason) throws IOException {
        client.send("HTTP/1.1 " + status + " " + reason + "\r\nContent-Type: text/plain\r\nContent-Length: "
                + (reason.length() + 1) + "\r\nConnection: close\r\n\r\n" + reason + "\n");
        return Optional.empty();
    }
}
