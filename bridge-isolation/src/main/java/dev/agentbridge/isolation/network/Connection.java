package dev.agentbridge.isolation.network;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.BufferedInputStream;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Proxy;
import java.net.Socket;
import java.net.UnknownHostException;
import java.nio.ByteBuffer;
import java.nio.channels.ByteChannel;
import java.nio.channels.Channels;
import java.nio.channels.SocketChannel;
import java.util.List;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.SSLSocket;

/** A socket as two streams that two threads can use at once, which those of {@link Channels} do not allow on Java 17. */
final class Connection implements AutoCloseable {
    private static final int CONNECT_MILLIS = 30_000;

    private final SocketChannel channel;
    private final Closeable output;
    private final InputStream in;
    private final OutputStream out;

    Connection(SocketChannel channel) {
        this.channel = channel;
        this.output = channel::shutdownOutput;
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

    private Connection(SocketChannel channel, SSLSocket tls) throws IOException {
        this.channel = channel;
        this.output = tls::shutdownOutput;
        this.in = new BufferedInputStream(tls.getInputStream());
        this.out = tls.getOutputStream();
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

    /** This connection with TLS on top, to a server that must prove that it is this host. */
    Connection asTlsClient(SSLContext trust, String host, int port) throws IOException {
        SSLSocket tls = (SSLSocket) trust.getSocketFactory().createSocket(new Streams(), host, port, false);
        SSLParameters parameters = tls.getSSLParameters();
        parameters.setEndpointIdentificationAlgorithm("HTTPS");
        tls.setSSLParameters(parameters);
        tls.startHandshake();
        return new Connection(channel, tls);
    }

    Connection asTlsServer(SSLContext identity) throws IOException {
        return new Connection(
                channel, (SSLSocket) identity.getSocketFactory().createSocket(new Streams(), null, false));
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

    /** Reads what the other side still sends, since closing on unread bytes would reset the connection and lose the text. */
    void sendLast(String text) throws IOException {
        send(text);
        output.close();
        in.transferTo(OutputStream.nullOutputStream());
    }

    /** Passes on everything that arrives, and then that there is no more. */
    void copyTo(Connection other) throws IOException {
        in.transferTo(other.out);
        other.output.close();
    }

    void endOutput() {
        try {
            channel.shutdownOutput();
        } catch (IOException alreadyBroken) {
            close();
        }
    }

    @Override
    public void close() {
        try {
            channel.close();
        } catch (IOException alreadyBroken) {
            // There is nothing left to send.
        }
    }

    /** TLS can be put only on a {@link Socket}, which a Unix domain channel does not offer. */
    private final class Streams extends Socket {
        Streams() {
            super(Proxy.NO_PROXY);
        }

        @Override
        public boolean isConnected() {
            return true;
        }

        @Override
        public int getSoTimeout() {
            return 0;
        }

        @Override
        public int getSoLinger() {
            return -1;
        }

        @Override
        public InputStream getInputStream() {
            return in;
        }

        @Override
        public OutputStream getOutputStream() {
            return out;
        }

        @Override
        public void shutdownOutput() throws IOException {
            output.close();
        }
    }
}
