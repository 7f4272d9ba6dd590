package dev.agentbridge.isolation.network;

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
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.Semaphore;

/** A box's only way out: one Unix socket, behind which are its {@link Exits}. Thread-safe. */
public final class NetworkGate implements AutoCloseable {

    private static final int MOST_CONNECTIONS = 256;
    private static final int LONGEST_SOCKET_PATH = 100;

    private final ServerSocketChannel server;
    private final SandboxProvider.Context context;
    private final Exits exits;
    private final Semaphore room = new Semaphore(MOST_CONNECTIONS);
    private final Set<Call> open = ConcurrentHashMap.newKeySet();

    private NetworkGate(ServerSocketChannel server, SandboxProvider.Context context, Exits exits) {
        this.server = server;
        this.context = context;
        this.exits = exits;
    }

    public static NetworkGate open(Path socket, SandboxProvider.Context context, Exits exits) throws IOException {
        ServerSocketChannel server = ServerSocketChannel.open(StandardProtocolFamily.UNIX);
        try {
            bind(server, socket);
        } catch (IOException e) {
            server.close();
            throw e;
        }
        NetworkGate gate = new NetworkGate(server, context, exits);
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
        open.forEach(Call::close);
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
        Call call = new Call(client, context);
        open.add(call);
        try (call) {
            // The box could ask for any port, so the list is checked here and not only inside.
            Optional<Exit> exit =
                    server.isOpen() ? exits.at(new DataInputStream(client.in()).readUnsignedShort()) : Optional.empty();
            if (exit.isPresent()) {
                serve(call, exit.get());
            }
        } catch (IOException | RejectedExecutionException ended) {
            // The client sees its connection end, as it would on any network.
        } finally {
            open.remove(call);
            room.release();
        }
    }

    private static void serve(Call call, Exit exit) throws IOException {
        try {
            exit.serve(call);
        } catch (Rejection rejection) {
            call.client().sendLast(rejection.asResponse());
        }
    }
}
