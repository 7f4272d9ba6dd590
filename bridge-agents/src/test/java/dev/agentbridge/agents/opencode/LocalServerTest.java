package dev.agentbridge.agents.opencode;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class LocalServerTest {
    private static final int FIRST_PORT_FOR_CONNECTIONS = 32_768;

    @Test
    void runsThatStartTogetherGetPortsThatNoConnectionCanTake() {
        assertThat(IntStream.range(0, 500)
                        .parallel()
                        .map(run -> LocalServer.reserve().port()))
                .doesNotHaveDuplicates()
                .allMatch(port -> port < FIRST_PORT_FOR_CONNECTIONS);
    }

    @Test
    void aPortInUseIsPassedOver() throws IOException {
        try (ServerSocket taken = new ServerSocket(LocalServer.reserve().port(), 1, InetAddress.getLoopbackAddress())) {
            assertThat(IntStream.range(0, 20_000)
                            .map(run -> LocalServer.reserve().port()))
                    .doesNotContain(taken.getLocalPort());
        }
    }
}
