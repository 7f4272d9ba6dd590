package dev.agentbridge.isolation.sandbox;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.agentbridge.internal.os.Disk;
import dev.agentbridge.internal.os.Platform;
import dev.agentbridge.internal.os.Trash;
import dev.agentbridge.spi.SandboxProvider;
import java.io.DataInputStream;
import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.Semaphore;

/** A box's only way out: one Unix socket, behind which are the proxy and the forwarded loopback ports. Thread-safe. */
final class NetworkGate implements AutoCloseable {
    /** The proxy's port inside the box. It is an unusual one, since the task's own servers share that loopback. */
    static final int PROXY_PORT = 31280;

    private static final int MOST_CONNECTIONS = 256;
    private static final int LONGEST_SOCKET_PATH = 100;

    /** Work on a connection, which ends when either side does. */
    interface Transfer {
        void run() throws IOException;
    }

    private final ServerSocketChannel server;
    private final SandboxProvider.Context context;
    private final FilteringProxy proxy;
    private final Semaphore room = new Semaphore(MOST_CONNECTIONS);
    private final Set<Connection> open = ConcurrentHashMap.newKeySet();

    private NetworkGate(ServerSocketChannel server, SandboxProvider.Context context, OwnersProxy ownersProxy) {
        this.server = server;
        this.context = context;
        this.proxy = new FilteringProxy(context, ownersProxy);
    }

    static NetworkGate open(Path socket, SandboxProvider.Context context) throws IOException {
        OwnersProxy ownersProxy = OwnersProxy.of(context.environment());
        ServerSocketChannel server = ServerSocketChannel.open(StandardProtocolFamily.UNIX);
        try {
            bind(server, socket);
        } catch (IOException e) {
            server.close();
            throw e;
        }
        NetworkGate gate = new NetworkGate(server, context, ownersProxy);
        context.executor().execute(gate::accept);
        return gate;
    }

    @Override
    public void close() {
        try {
            server.close();
        } catch (IOException alreadyBroken) {
            // It accepts nothing either way.
        }
        open.forEach(Connection::close);
        room.release();
    }

    /** A socket's address is short, so one that lies deep is reached through a link. */
    private static void bind(ServerSocketChannel server, Path socket) throws IOException {
        if (socket.toString().getBytes(UTF_8).length <= LONGEST_SOCKET_PATH) {
            server.bind(UnixDomainSocketAddress.of(socket), MOST_CONNECTIONS);
            return;
        }
        Path near = Files.createTempDirectory(Path.of("/tmp"), "agent-bridge");
        try {
            server.bind(
                    UnixDomainSocketAddress.of(Files.createSymbolicLink(near.resolve("to"), Disk.parent(socket))
                            .resolve(socket.getFileName())),
                    MOST_CONNECTIONS);
        } finally {
            Trash.removeNow(near);
        }
    }

    private void accept() {
        while (server.isOpen()) {
            room.acquireUninterruptibly();
            try {
                Connection client = new Connection(server.accept());
                context.executor().execute(() -> serve(client));
            } catch (IOException closedOrOutOfDescriptors) {
                room.release();
                Platform.pause(Duration.ofMillis(50));
            }
        }
    }

    private void serve(Connection client) {
        List<Connection> both = new ArrayList<>();
        try {
            track(client, both);
            int port = new DataInputStream(client.in()).readUnsignedShort();
            Optional<FilteringProxy.Route> route = port == PROXY_PORT ? proxy.route(client) : forward(port, client);
            if (route.isPresent()) {
                track(route.get().server(), both);
                exchange(client, route.get());
            }
        } catch (IOException | RejectedExecutionException ended) {
            // The client sees its connection end, as it would on any network.
        } finally {
            both.forEach(Connection::close);
            both.forEach(open::remove);
            room.release();
        }
    }

    /** The box could ask for any port, so the list is checked here and not only by the relay. */
    private Optional<FilteringProxy.Route> forward(int port, Connection client) throws IOException {
        if (!context.ports().contains(port)) {
            return Optional.empty();
        }
        Connection local = Connection.to(LocalAddresses.loopback(), port);
        return Optional.of(new FilteringProxy.Route(local, () -> client.copyTo(local)));
    }

    private void exchange(Connection client, FilteringProxy.Route route) throws IOException {
        context.executor().execute(() -> {
            try {
                route.upload().run();
            } catch (IOException ended) {
                route.server().close();
            }
        });
        route.server().copyTo(client);
    }

    private void track(Connection connection, List<Connection> both) throws IOException {
        both.add(connection);
        open.add(connection);
        if (!server.isOpen()) {
            throw new IOException("the box has closed");
        }
    }
}
