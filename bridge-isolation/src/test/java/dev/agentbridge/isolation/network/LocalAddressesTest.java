package dev.agentbridge.isolation.network;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Only literals are used, so nothing is looked up and nothing is connected to. */
class LocalAddressesTest {
    @ParameterizedTest
    @ValueSource(
            strings = {
                "localhost",
                "app.localhost",
                "127.8.0.1",
                "0.0.0.0",
                "10.1.2.3",
                "172.31.0.1",
                "192.168.0.1",
                "169.254.1.1",
                "100.64.0.1",
                "[::1]",
                "[::]",
                "[fd00::1]",
                "[fe80::1]",
                "[::ffff:10.0.0.1]"
            })
    void local(String host) {
        assertThat(LocalAddresses.isWrittenAsLocal(host)).isTrue();
    }

    @ParameterizedTest
    @ValueSource(strings = {"203.0.113.7", "100.128.0.1", "172.32.0.1", "[2001:db8::1]", "localhost.example.org"})
    void notLocal(String host) {
        assertThat(LocalAddresses.isWrittenAsLocal(host)).isFalse();
    }
}
