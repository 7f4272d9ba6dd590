package dev.agentbridge.internal.os;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.OS;

class PlatformTest {
    /** The build sets that property for the run on the code path of macOS, which would otherwise prove nothing. */
    @Test
    void onlyLinuxItselfReadsProc() {
        boolean onLinux = OS.LINUX.isCurrentOs() && System.getProperty("command.options") == null;

        assertThat(Platform.OS.isLinux()).isEqualTo(onLinux);
        assertThat(Platform.OS.processes().lookEvery().isEmpty()).isEqualTo(onLinux);
    }
}
