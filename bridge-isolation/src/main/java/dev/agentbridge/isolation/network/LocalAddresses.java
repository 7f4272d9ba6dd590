package dev.agentbridge.isolation.network;

import java.net.InetAddress;
import java.net.NetworkInterface;
import java.net.SocketException;
import java.net.UnknownHostException;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Tells the addresses of this machine and its network from those of the internet. */
final class LocalAddresses {
    private static final String OCTET = "(?:25[0-5]|2[0-4]\\d|1?\\d?\\d)";
    private static final Pattern LITERAL = Pattern.compile("(?:" + OCTET + "\\.){3}" + OCTET + "|\\[.*]");

    private LocalAddresses() {}

    static List<InetAddress> loopback() {
        return Stream.of("127.0.0.1", "[::1]")
                .flatMap(literal -> lookUp(literal).stream())
                .toList();
    }

    /** The host's addresses, or none if it has none. */
    static List<InetAddress> lookUp(String host) {
        try {
            return isLocalhost(host) ? loopback() : List.of(InetAddress.getAllByName(host));
        } catch (UnknownHostException e) {
            return List.of();
        }
    }

    /** Whether the name alone shows that it is local. */
    static boolean isWrittenAsLocal(String host) {
        return writtenAddresses(host).anyMatch(LocalAddresses::isLocal);
    }

    static boolean isWrittenAsLoopback(String host) {
        return writtenAddresses(host).anyMatch(InetAddress::isLoopbackAddress);
    }

    static boolean isLocal(InetAddress address) {
        byte[] bytes = address.getAddress();
        // Java knows neither 0/8, the carriers' 100.64/10 that overlay networks use too, nor IPv6's fc00::/7.
        boolean reserved = bytes.length == 4
                ? bytes[0] == 0 || (bytes[0] == 100 && (bytes[1] & 0xC0) == 0x40)
                : (bytes[0] & 0xFE) == 0xFC;
        return reserved
                || address.isLoopbackAddress()
                || address.isAnyLocalAddress()
                || address.isLinkLocalAddress()
                || address.isSiteLocalAddress()
                || address.isMulticastAddress()
                || isThisMachines(address);
    }

    private static Stream<InetAddress> writtenAddresses(String host) {
        return isLocalhost(host) || LITERAL.matcher(host).matches() ? lookUp(host).stream() : Stream.empty();
    }

    private static boolean isLocalhost(String host) {
        return host.equals("localhost") || host.endsWith(".localhost");
    }

    private static boolean isThisMachines(InetAddress address) {
        try {
            return NetworkInterface.getByInetAddress(address) != null;
        } catch (SocketException unknown) {
            return true;
        }
    }
}
