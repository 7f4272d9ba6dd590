package dev.agentbridge.agents;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.agentbridge.agents.agy.AgyAdapter;
import dev.agentbridge.agents.testkit.SampleRun;
import dev.agentbridge.model.BridgeException;
import dev.agentbridge.model.Profile;
import dev.agentbridge.spi.AgentContext.Reply;
import dev.agentbridge.testing.NeedsSh;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SampleRunTest {
    @TempDir
    Path scratch;

    @Test
    @NeedsSh
    void queriesAndTheProbeRunTheProgramOnTheRunsPath() throws IOException {
        Path program = Files.writeString(scratch.resolve("agy"), """
                #!/bin/sh
                case $1 in
                  --version) echo 9.0.0 ;;
                  --help) echo --output-format --mode --settings ;;
                  *) echo "$1 $ADDED"; echo oops >&2; exit 3 ;;
                esac
                """);
        assertThat(program.toFile().setExecutable(true)).isTrue();
        SampleRun run =
                builder().environment(Map.of("PATH", scratch.toString())).build();

        assertThat(run.installation().version()).isEqualTo("9.0.0");
        assertThat(run.query(List.of("say"), Map.of("ADDED", "this"))).isEqualTo(new Reply(3, "say this\n", "oops\n"));
    }

    @Test
    void aMissingProgramMattersOnlyToARunThatIsNotOffline() {
        SampleRun run = builder().environment(Map.of()).build();

        assertThatThrownBy(run::installation)
                .isInstanceOf(BridgeException.class)
                .hasMessageContaining("agy was not found");
        assertThat(run.toBuilder().offline().build().installation().version()).isEmpty();
    }

    @Test
    void theModelAndTheSubmittedProfileFollowTheProfile() {
        Profile profile = Profile.of("mine", "agy").with("model", "small");
        SampleRun.Builder builder = builder().profile(profile);
        SampleRun run = builder.build();

        assertThat(builder.model("large").build().model()).contains("large");
        assertThat(run.model()).contains("small");
        assertThat(run.submittedProfile()).isEqualTo(profile);
        assertThat(run.toBuilder()
                        .profile(profile.with("level", "full"))
                        .build()
                        .submittedProfile())
                .isEqualTo(profile);
    }

    private SampleRun.Builder builder() {
        return SampleRun.builder(new AgyAdapter(), scratch);
    }
}
