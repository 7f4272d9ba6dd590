package dev.agentbridge.isolation.sandbox;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.nio.ByteBuffer;
import java.nio.channels.ByteChannel;
import java.nio.channels.Channels;
import java.nio.channels.SocketChannel;
import java.util.List;

/** A socket as two streams that two threads can use at once, which those of {@link Channels} do not allow on Java 17. */
final class Connection implements AutoCloseable {
    private static final int CONNECT_MILLIS = 30_000;

    private final SocketChannel channel;
    private final InputStream in;
    private final OutputStream out;

    Connection(SocketChannel channel) {
        this.channel = channel;
        ByteChannel plain = new ByteChannel() {
            @Override
            public int read(ByteBuffer buffer) throws IOException {
                return channel.read(buffer);
            }

            @Override
            public int write(ByteBuffer buffer) throws IOException {
                return channel.write(buffer);
            }

            @Override
            public boolean isOpen() {
                return channel.isOpen();
            }

            @Override
            public void close() throws IOException {
                channel.close();
            }
        };
        this.in = new BufferedInputStream(Channels.newInputStream(plain));
        this.out = Channels.newOutputStream(plain);
    }

    /** Connects to the first of the addresses that answers. */
    static Connection to(List<InetAddress> addresses, int port) throws IOException {
        IOException failure = new UnknownHostException("it has no address");
        for (InetAddress address : addresses) {
            SocketChannel channel = SocketChannel.open();
            try {
                channel.socket().setTcpNoDelay(true);
                channel.socket().connect(new InetSocketAddress(address, port), CONNECT_MILLIS);
                return new Connection(channel);
            } catch (IOException e) {
                channel.close();
                failure = e;
            }
        }
        throw failure;
    }

    InputStream in() {
        return in;
    }

    OutputStream out() {
        return out;
    }

    void send(String text) throws IOException {
        out.write(text.getBytes(ISO_8859_1));
    }

    /** Passes on everything that arrives, and then that there is no more. */
    void copyTo(Connection other) throws IOException {
        in.transferTo(other.out);
        other.channel.shutdownOutput();
    }

    @Override
    public void close() {
        try {
            channel.close();
        } catch (IOException alreadyBroken) {
            // There is nothing left to send.
        }
    }
}
