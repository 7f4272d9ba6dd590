package dev.agentbridge.isolation.sandbox;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class StartupFixTest {
    @ParameterizedTest
    @CsvSource({
        "proc/version, Linux 4.4.0-19041-Microsoft, WSL2",
        ".dockerenv, '', seccomp=unconfined",
        "proc/sys/kernel/apparmor_restrict_unprivileged_userns, 1, apparmor_parser",
        "proc/sys/kernel/apparmor_restrict_unprivileged_userns, 0, user.max_user_namespaces"
    })
    void eachSystemGetsItsOwnFix(String file, String content, String fix, @TempDir Path root) throws IOException {
        Files.createDirectories(root.resolve(file).getParent());
        Files.writeString(root.resolve(file), content);

        assertThat(StartupFix.forSystemAt(root, "No permissions")).contains(fix);
    }
}
