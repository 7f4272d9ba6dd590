package dev.agentbridge.isolation.network;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class OwnersProxyTest {
    @ParameterizedTest
    @CsvSource({"me:p%40ss, me:p@ss", "me:p@ss, me:p@ss", "me:50%+, me:50%+"})
    void aPasswordIsReadWithOrWithoutEscapes(String written, String meant) {
        OwnersProxy proxy = OwnersProxy.of(Map.of("HTTPS_PROXY", " http://" + written + "@proxy.example.org:8080/ "));

        assertThat(proxy.upstreamFor(tunnel("a.example.org")))
                .contains(new OwnersProxy.Upstream(
                        "proxy.example.org",
                        8080,
                        Optional.of("Basic " + Base64.getEncoder().encodeToString(meant.getBytes(UTF_8))),
                        Optional.empty()));
    }

    @ParameterizedTest
    @CsvSource({
        "in.example.org, false",
        "a.in.example.org, false",
        "port.example.org, false",
        "localhost, false",
        "within.example.org, true"
    })
    void noProxyNamesWholeDomains(String host, boolean chained) {
        OwnersProxy proxy = OwnersProxy.of(
                Map.of("all_proxy", "proxy.example.org:8080", "NO_PROXY", ".In.example.org, port.example.org:443"));

        assertThat(proxy.upstreamFor(tunnel(host)).isPresent()).isEqualTo(chained);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "socks5://proxy.example.org:1080",
                "https://me:secret@proxy.example.org",
                "proxy.example.org:99999"
            })
    void aProxyThatCannotBeChainedToIsNeverBypassed(String address) {
        assertThatThrownBy(() -> OwnersProxy.of(Map.of("HTTPS_PROXY", address)))
                .hasMessageContaining("HTTPS_PROXY")
                .hasMessageNotContaining("secret");
    }

    private static ProxyRequest tunnel(String host) {
        return new ProxyRequest("CONNECT", host, 443, "", List.of(), 0);
    }
}
