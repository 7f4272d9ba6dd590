package dev.agentbridge.isolation.sandbox;

import dev.agentbridge.isolation.network.NetworkGate;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.Channel;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * The program inside a box that listens on its loopback ports, and hands each connection to the {@link NetworkGate}, after two bytes with the port's number.
 *
 * <p>Only this class file is copied in, so it must use no other class of the project and have no nested one. It has no lambda either, since that would slow the start of every box.
 */
final class PortForwarder implements Runnable {
    private final Channel from;
    private final UnixDomainSocketAddress gate;
    private final @Nullable SocketChannel to;

    private PortForwarder(Channel from, UnixDomainSocketAddress gate, @Nullable SocketChannel to) {
        this.from = from;
        this.gate = gate;
        this.to = to;
    }

    /** Takes the gate's socket and the ports, and prints a line once it listens. */
    public static void main(String[] arguments) throws IOException {
        UnixDomainSocketAddress gate = UnixDomainSocketAddress.of(arguments[0]);
        for (int i = 1; i < arguments.length; i++) {
            // The box has no interface but loopback, so the wildcard address means just its two forms.
            ServerSocketChannel server =
                    ServerSocketChannel.open().bind(new InetSocketAddress(Integer.parseInt(arguments[i])), 512);
            new Thread(new PortForwarder(server, gate, null)).start();
        }
        new FileOutputStream(FileDescriptor.out).write('\n');
    }

    @Override
    public void run() {
        if (from instanceof ServerSocketChannel server) {
            accept(server);
        } else if (to == null) {
            connect((SocketChannel) from);
        } else {
            copy((SocketChannel) from, to);
        }
    }

    private void accept(ServerSocketChannel server) {
        while (server.isOpen()) {
            try {
                new Thread(new PortForwarder(server.accept(), gate, null)).start();
            } catch (IOException outOfDescriptors) {
                LockSupport.parkNanos(100_000_000);
            }
        }
    }

    private void connect(SocketChannel client) {
        try (client;
                SocketChannel outside = SocketChannel.open(gate)) {
            client.setOption(StandardSocketOptions.TCP_NODELAY, true);
            outside.write(
                    ByteBuffer.allocate(2).putShort(0, (short) client.socket().getLocalPort()));
            new Thread(new PortForwarder(client, gate, outside)).start();
            copy(outside, client);
        } catch (IOException gateClosed) {
            // The client sees its connection end, as it would on any network.
        }
    }

    private static void copy(SocketChannel source, SocketChannel target) {
        ByteBuffer buffer = ByteBuffer.allocate(16 * 1024);
        try {
            try {
                while (source.read(buffer.clear()) >= 0) {
                    for (buffer.flip(); buffer.hasRemaining(); ) {
                        target.write(buffer);
                    }
                }
            } finally {
                target.shutdownOutput();
            }
        } catch (IOException ended) {
            // One side has gone, and the other has been told.
        }
    }
}
