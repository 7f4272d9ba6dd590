package dev.agentbridge.isolation.network;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * The head of a request to the proxy. What is passed on is written afresh from these parts, so that the next hop cannot read it in another way.
 *
 * @param host in lower case, with no final dot; an IPv6 address is in brackets
 * @param path empty for a tunnel
 * @param headers whole lines, without those that concern the connection or the body's length
 * @param bodyLength negative if the body comes in chunks
 */
record ProxyRequest(String method, String host, int port, String path, List<String> headers, long bodyLength) {
    private static final int LONGEST_HEAD = 64 * 1024;
    private static final String AUTHORITY =
            "(?<host>[A-Za-z0-9][A-Za-z0-9._-]{0,252}?|\\[[0-9A-Fa-f:.]{2,45}])\\.?(?::(?<port>\\d{1,5}))?";
    private static final Pattern REQUEST_LINE = Pattern.compile(
            "(?<method>[A-Z]+) (?<scheme>(?i:http)://)?" + AUTHORITY + "(?<path>/[!-~]*)? HTTP/1\\.[01]");
    private static final Pattern HEADER = Pattern.compile("([!#-'*+.^-z|~A-Z0-9-]+):[ \\t]*([^\\x00\\r\\n]*)");
    private static final Pattern OF_THIS_HOP =
            Pattern.compile("host|connection|keep-alive|upgrade|te|proxy-.*|content-length|transfer-encoding");

    /** Empty for anything that is not understood exactly. */
    static Optional<ProxyRequest> read(InputStream in) throws IOException {
        return parse(readHead(in));
    }

    /** The same for a request that names only a path, since its client takes the other end for this server. */
    static Optional<ProxyRequest> readFor(String host, int port, InputStream in) throws IOException {
        String[] words = readHead(in).split(" ", 2);
        return words.length == 2 && words[1].startsWith("/")
                ? parse(words[0] + " http://" + host + ":" + port + words[1])
                : Optional.empty();
    }

    static ProxyRequest tunnel(String host, int port) {
        return new ProxyRequest("CONNECT", host, port, "", List.of(), 0);
    }

    private static Optional<ProxyRequest> parse(String head) {
        List<String> lines = List.of(head.split("\r?\n"));
        Matcher first = REQUEST_LINE.matcher(lines.isEmpty() ? "" : lines.get(0));
        if (!first.matches()) {
            return Optional.empty();
        }
        boolean isTunnel = first.group("method").equals("CONNECT");
        int port = first.group("port") != null ? Integer.parseInt(first.group("port")) : isTunnel ? 0 : 80;
        if (port < 1
                || port > 65_535
                || isTunnel != (first.group("scheme") == null)
                || (isTunnel && first.group("path") != null)) {
            return Optional.empty();
        }
        List<String> headers = new ArrayList<>();
        List<String> framing = new ArrayList<>();
        for (String line : lines.subList(1, lines.size())) {
            Matcher header = HEADER.matcher(line);
            if (!header.matches()) {
                return Optional.empty();
            }
            String name = header.group(1).toLowerCase(Locale.ROOT);
            if (name.equals("content-length") || name.equals("transfer-encoding")) {
                framing.add(header.group(2).strip());
            } else if (!OF_THIS_HOP.matcher(name).matches()) {
                headers.add(line);
            }
        }
        String length = framing.isEmpty() ? "0" : String.join(",", framing);
        if (!length.matches("\\d{1,18}|(?i:chunked)")) {
            return Optional.empty();
        }
        return Optional.of(new ProxyRequest(
                first.group("method"),
                first.group("host").toLowerCase(Locale.ROOT),
                port,
                isTunnel ? "" : requireNonNullElse(first.group("path"), "/"),
                headers,
                length.equalsIgnoreCase("chunked") ? -1 : Long.parseLong(length)));
    }

    /** Everything up to and with the first empty line. */
    static String readHead(InputStream in) throws IOException {
        StringBuilder head = new StringBuilder();
        for (String line = "-"; !line.isBlank(); ) {
            line = readLine(in, LONGEST_HEAD - head.length());
            head.append(line);
        }
        return head.toString();
    }

    boolean isTunnel() {
        return path.isEmpty();
    }

    /** The same request with these headers, in place of any with their names. */
    ProxyRequest withHeaders(Map<String, String> values) {
        Stream<String> kept =
                headers.stream().filter(line -> values.keySet().stream().noneMatch(name -> isNamed(line, name)));
        Stream<String> added = values.entrySet().stream().map(header -> header.getKey() + ": " + header.getValue());
        return new ProxyRequest(
                method, host, port, path, Stream.concat(kept, added).toList(), bodyLength);
    }

    boolean headerContains(String name, String text) {
        return headers.stream().anyMatch(line -> isNamed(line, name) && line.contains(text));
    }

    private static boolean isNamed(String line, String name) {
        return line.regionMatches(true, 0, name + ":", 0, name.length() + 1);
    }

    String headForServer() {
        return head(path, Stream.empty());
    }

    String headForProxy(Optional<String> authorization) {
        return head(
                isTunnel() ? authority() : "http://" + authority() + path,
                authorization.map(value -> "Proxy-Authorization: " + value).stream());
    }

    /** Passes on this request's body and no more, since a second request on the connection could name another host. */
    void copyBody(InputStream in, OutputStream out) throws IOException {
        if (bodyLength >= 0) {
            copy(in, out, bodyLength);
            return;
        }
        for (long size = -1; size != 0; ) {
            Matcher line = Pattern.compile("(\\p{XDigit}{1,15})(;.*)?")
                    .matcher(readLine(in, 1024).strip());
            if (!line.matches()) {
                throw new IOException("a chunk has no size");
            }
            size = Long.parseLong(line.group(1), 16);
            out.write((Long.toHexString(size) + "\r\n").getBytes(ISO_8859_1));
            copy(in, out, size);
            readHead(in);
            out.write("\r\n".getBytes(ISO_8859_1));
        }
    }

    private String authority() {
        return port == 80 && !isTunnel() ? host : host + ":" + port;
    }

    private String head(String target, Stream<String> more) {
        Stream<String> framing = isTunnel()
                ? Stream.empty()
                : bodyLength == 0 && method.matches("GET|HEAD")
                        ? Stream.of("Connection: close")
                        : Stream.of(
                                "Connection: close",
                                bodyLength < 0 ? "Transfer-Encoding: chunked" : "Content-Length: " + bodyLength);
        return Stream.of(
                        Stream.of(
                                method + " " + target + " HTTP/1.1",
                                "Host: " + (port == 443 && !isTunnel() ? host : authority())),
                        headers.stream(),
                        more,
                        framing)
                .flatMap(lines -> lines)
                .collect(joining("\r\n", "", "\r\n\r\n"));
    }

    private static String readLine(InputStream in, int longest) throws IOException {
        StringBuilder line = new StringBuilder();
        for (int next = 0; next != '\n'; line.append((char) next)) {
            next = in.read();
            if (next < 0 || line.length() >= longest) {
                throw new EOFException("the head is cut short, or too long");
            }
        }
        return line.toString();
    }

    private static void copy(InputStream in, OutputStream out, long length) throws IOException {
        byte[] chunk = new byte[16 * 1024];
        for (long left = length; left > 0; ) {
            int read = in.read(chunk, 0, (int) Math.min(chunk.length, left));
            if (read < 0) {
                throw new EOFException("the body is cut short");
            }
            out.write(chunk, 0, read);
            left -= read;
        }
    }
}
