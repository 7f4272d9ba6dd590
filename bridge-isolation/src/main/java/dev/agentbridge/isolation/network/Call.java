package dev.agentbridge.isolation.network;

import dev.agentbridge.spi.SandboxProvider;
import java.io.IOException;
import java.net.InetAddress;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import javax.net.ssl.SSLContext;

/** One connection from a box, and those that are made for it. Only the thread that serves it may use it, but any may close it. */
final class Call implements AutoCloseable {
    /** Work on a connection, which ends when either side does. */
    interface Transfer {
        void run() throws IOException;
    }

    private final SandboxProvider.Context context;
    private final List<Connection> open = new CopyOnWriteArrayList<>();
    private volatile boolean closed;
    private Connection client;

    Call(Connection client, SandboxProvider.Context context) {
        this.client = client;
        this.context = context;
        open.add(client);
    }

    Connection client() {
        return client;
    }

    /** Answers the client's CONNECT, and then speaks TLS to it as if this were the server. */
    void endTunnelHere(SSLContext identity) throws IOException {
        client.send(FilteringProxy.TUNNEL_OPEN);
        client = client.asTlsServer(identity);
    }

    /** Connects to a request's host, or to the owner's proxy for it, once the bridge has admitted that host. */
    Connection dial(ProxyRequest request, Optional<OwnersProxy.Upstream> upstream) throws IOException {
        String host = request.host();
        boolean listed = context.isListed(host, request.port())
                || (LocalAddresses.isWrittenAsLoopback(host) && context.ports().contains(request.port()));
        // No other name is looked up before it is admitted, since a lookup alone can carry data out.
        if (!listed && LocalAddresses.isWrittenAsLocal(host)) {
            throw refusedAsLocal(host);
        }
        if (!listed && context.admit(host, request.port()).join() == SandboxProvider.Admission.REFUSED) {
            throw new Rejection(403, "Refused by the sandbox; the owner can grant host:" + host);
        }
        Optional<String> problem = upstream.flatMap(OwnersProxy.Upstream::problem);
        if (problem.isPresent()) {
            throw lacking(problem.get());
        }
        List<InetAddress> addresses = listed && upstream.isPresent() ? List.of() : LocalAddresses.lookUp(host);
        if (!listed && addresses.stream().anyMatch(LocalAddresses::isLocal)) {
            throw refusedAsLocal(host);
        }
        try {
            // The addresses that were checked are the ones dialled, since a second lookup could give others.
            return upstream.isPresent()
                    ? connect(
                            LocalAddresses.lookUp(upstream.get().host()),
                            upstream.get().port())
                    : connect(addresses, request.port());
        } catch (IOException e) {
            throw new Rejection(
                    502,
                    "The sandbox cannot reach " + (upstream.isPresent() ? "the owner's proxy" : host) + ": "
                            + e.getMessage());
        }
    }

    Connection connect(List<InetAddress> addresses, int port) throws IOException {
        Connection server = Connection.to(addresses, port);
        open.add(server);
        if (closed) {
            server.close();
        }
        return server;
    }

    /** Sends to a server in the background, so that this thread can pass its answer on meanwhile. */
    void upload(Connection server, Transfer transfer) {
        context.executor().execute(() -> {
            try {
                transfer.run();
            } catch (IOException ended) {
                // A server that has answered early may have stopped reading, and its answer must still be read.
                server.endOutput();
            }
        });
    }

    @Override
    public void close() {
        closed = true;
        open.forEach(Connection::close);
    }

    /** A failure that only the box causes, of which the task is told too. */
    Rejection lacking(String causeAndCure) {
        context.suspectLack(causeAndCure);
        return new Rejection(502, causeAndCure);
    }

    private Rejection refusedAsLocal(String host) {
        context.refusedAsLocal(host);
        return new Rejection(403, "Refused by the sandbox, since " + host + " has a local address");
    }
}
