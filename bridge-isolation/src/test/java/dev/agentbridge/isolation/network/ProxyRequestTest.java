package dev.agentbridge.isolation.network;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ProxyRequestTest {
    @ParameterizedTest
    @CsvSource({
        "CONNECT Repo.Example.org.:443 HTTP/1.1, repo.example.org, 443, ''",
        "CONNECT [::1]:8443 HTTP/1.0, [::1], 8443, ''",
        "GET http://repo.example.org HTTP/1.1, repo.example.org, 80, /",
        "PUT HTTP://repo.example.org:81/a?b=c@d HTTP/1.1, repo.example.org, 81, /a?b=c@d"
    })
    void theRequestLineNamesTheHost(String line, String host, int port, String path) throws IOException {
        assertThat(read(line + "\r\nHost: other.example.org\r\n\r\n").orElseThrow())
                .extracting(ProxyRequest::host, ProxyRequest::port, ProxyRequest::path)
                .containsExactly(host, port, path);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                "GET /a HTTP/1.1",
                "CONNECT a.example.org HTTP/1.1",
                "CONNECT a.example.org:65536 HTTP/1.1",
                "GET http://a.example.org@b.example.org/ HTTP/1.1",
                "GET https://a.example.org/ HTTP/1.1",
                "GET http://a.example.org/ HTTP/1.1\r\nA: b\r\n folded",
                "PUT http://a.example.org/ HTTP/1.1\r\nContent-Length: 1\r\nContent-Length: 2",
                "PUT http://a.example.org/ HTTP/1.1\r\nContent-Length: 1\r\nTransfer-Encoding: chunked"
            })
    void whatCouldBeReadInTwoWaysIsNotRead(String head) throws IOException {
        assertThat(read(head + "\r\n\r\n")).isEmpty();
    }

    @Test
    void anEndlessHeadIsCutOff() {
        assertThatIOException()
                .isThrownBy(() -> read("GET http://a.example.org/ HTTP/1.1\r\n" + "A: b\r\n".repeat(20_000) + "\r\n"));
    }

    @Test
    void theNextHopGetsTheAdmittedHostAndOnlyTheOwnersCredentials() throws IOException {
        ProxyRequest request =
                read("GET http://a.example.org/x HTTP/1.1\r\nHost: b.example.org\r\nProxy-Authorization: mine\r\nAccept: */*\r\n\r\n")
                        .orElseThrow();

        assertThat(request.headForServer())
                .isEqualTo("GET /x HTTP/1.1\r\nHost: a.example.org\r\nAccept: */*\r\nConnection: close\r\n\r\n");
        assertThat(request.headForProxy(Optional.of("owners")))
                .startsWith("GET http://a.example.org/x HTTP/1.1\r\n")
                .contains("Proxy-Authorization: owners")
                .doesNotContain("mine");
    }

    @Test
    void aSecondRequestOnTheConnectionIsNotPassedOn() throws IOException {
        assertThat(bodyOf("Content-Length: 2\r\n\r\nhi")).isEqualTo("hi");
        assertThat(bodyOf("Transfer-Encoding: chunked\r\n\r\n02;x\r\nhi\r\n0\r\nTrailer: t\r\n\r\n"))
                .isEqualTo("2\r\nhi\r\n0\r\n\r\n");
    }

    private static String bodyOf(String rest) throws IOException {
        InputStream in =
                stream("PUT http://a.example.org/ HTTP/1.1\r\n" + rest + "GET http://b.example.org/ HTTP/1.1\r\n\r\n");
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        ProxyRequest.read(in).orElseThrow().copyBody(in, out);
        return out.toString(UTF_8);
    }

    private static Optional<ProxyRequest> read(String text) throws IOException {
        return ProxyRequest.read(stream(text));
    }

    private static InputStream stream(String text) {
        return new ByteArrayInputStream(text.getBytes(UTF_8));
    }
}
