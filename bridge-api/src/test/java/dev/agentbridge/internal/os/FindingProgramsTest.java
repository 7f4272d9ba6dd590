package dev.agentbridge.internal.os;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.agentbridge.testing.NeedsSh;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class FindingProgramsTest {
    private static final OperatingSystem UNIX = Unix.macOs();
    private static final OperatingSystem WINDOWS = new Windows();

    @TempDir
    private Path bin;

    @Test
    @NeedsSh
    void aRelativeEntryAndAFileThatCannotRunAreSkipped() throws IOException {
        Path planted = program("planted/agent");
        file("data/agent", "");
        Path real = program("real/agent");
        String path = String.join(
                ":",
                "",
                Path.of("").toAbsolutePath().relativize(planted.getParent()).toString(),
                bin + "/data",
                bin + "/real");

        assertThat(UNIX.findProgram("agent", Map.of("PATH", path))).contains(real);
    }

    @Test
    @NeedsSh
    void outsideWindowsOnlyTheUpperCaseVariableCounts() throws IOException {
        program("agent");

        assertThat(UNIX.findProgram("agent", Map.of("path", bin.toString()))).isEmpty();
    }

    @Test
    void windowsTriesTheExtensionsInOrderAndNeverTheBareShellScript() throws IOException {
        file("agent", "");
        file("agent.js", "");
        Path cmd = file("agent.cmd", "");
        Path exe = file("agent.exe", "");

        assertThat(WINDOWS.findProgram("agent", withExtensions(".EXE;.CMD"))).contains(exe);
        assertThat(WINDOWS.findProgram("agent", withExtensions(".CMD;.EXE"))).contains(cmd);
        assertThat(WINDOWS.findProgram("agent.cmd", withExtensions(".EXE;.CMD")))
                .contains(cmd);
        assertThat(WINDOWS.findProgram("agent", withExtensions(".COM;.JS"))).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "IF EXIST \"%dp0%\\node.exe\" (SET \"_prog=%dp0%\\node.exe\")\r\nendLocal & \"%_prog%\"  \"%dp0%\\node_modules\\agent\\cli.js\" %*\r\n",
                "\"%~dp0\\node.exe\"  \"%~dp0\\node_modules\\agent\\cli.js\" %*\r\n"
            })
    void anNpmShimIsReplacedByNodeAndItsScript(String shim) throws IOException {
        Path node = file("node.exe", "");

        assertThat(WINDOWS.commandFor(file("npm/agent.cmd", shim), withExtensions(".EXE;.CMD")))
                .containsExactly(
                        node.toString(),
                        bin.resolve("npm/node_modules/agent/cli.js").toString());
    }

    @Test
    void anNpmShimForANativeProgramIsReplacedByIt() throws IOException {
        assertThat(WINDOWS.commandFor(
                        file("agent.cmd", "\"%dp0%\\node_modules\\agent.exe\"   %*"), withExtensions(".CMD")))
                .containsExactly(bin.resolve("node_modules/agent.exe").toString());
    }

    @Test
    void anyOtherBatchFileIsRefused() throws IOException {
        Path batch = file("agent.bat", "call other %*");

        assertThatThrownBy(() -> WINDOWS.commandFor(batch, withExtensions(".BAT")))
                .hasMessageContaining("not an npm shim");
    }

    private Map<String, String> withExtensions(String extensions) {
        return Map.of("Path", "relative;\"" + bin + "\"", "PATHEXT", extensions);
    }

    private Path program(String name) throws IOException {
        return Files.setPosixFilePermissions(file(name, ""), PosixFilePermissions.fromString("rwx------"));
    }

    private Path file(String name, String content) throws IOException {
        Files.createDirectories(bin.resolve(name).getParent());
        return Files.writeString(bin.resolve(name), content);
    }
}
