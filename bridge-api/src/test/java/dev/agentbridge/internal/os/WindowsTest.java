package dev.agentbridge.internal.os;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.agentbridge.model.BridgeException;
import java.lang.reflect.Proxy;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The rules of Windows that can be checked on any system. */
class WindowsTest {
    private static final OperatingSystem WINDOWS = new Windows();

    @ParameterizedTest
    @ValueSource(
            strings = {"node -e 'process.exit(1)'", "mvn -Dtest='A B' test", "echo \"a && exit 1", "echo a\r\nexit 1"})
    void aCommandThatCmdWouldPassByMistakeIsRefused(String command) {
        assertThatThrownBy(() -> WINDOWS.shellCommand(command)).isInstanceOf(BridgeException.class);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "\"C:\\a b\\node\" -e \"process.exit('1')\"",
                "echo it's ^\" fine",
                "for /f %i in ('dir') do exit 1"
            })
    void cmdGetsACommandAsItIsWritten(String command) {
        assertThat(WINDOWS.forJdk(WINDOWS.shellCommand(command + "\r\n"))).endsWith("/s", "/c", '"' + command + '"');
    }

    @Test
    void aBatchFileIsNeverGivenArguments() {
        assertThatThrownBy(() -> WINDOWS.forJdk(List.of("C:\\bin\\git.CMD", "a&calc")))
                .hasMessageContaining("batch file");
    }

    @ParameterizedTest
    @ValueSource(strings = {"nul", "src/AUX.java", "com1/a", "con .txt", "a./b", "a ", "a:b", "a\\b", "what?", "a\tb"})
    void aDeviceOrANameThatWindowsWouldChangeCannotBeNamed(String path) {
        assertThat(WINDOWS.canName(path)).isFalse();
    }

    @ParameterizedTest
    @ValueSource(strings = {"null", "src/console.js", "com10", ".github/a b.yml", "a.nul", "café"})
    void anOrdinaryNameCan(String path) {
        assertThat(WINDOWS.canName(path)).isTrue();
    }

    @Test
    void aJunctionIsALink() {
        // The JDK reports a junction as a directory that is also "other".
        BasicFileAttributes junction = (BasicFileAttributes) Proxy.newProxyInstance(
                getClass().getClassLoader(),
                new Class<?>[] {BasicFileAttributes.class},
                (attributes, method, arguments) ->
                        Set.of("isDirectory", "isOther").contains(method.getName()));

        assertThat(WINDOWS.isLink(junction)).isTrue();
    }

    @Test
    void aProgramIsKnownUnderEachOfItsNames() {
        assertThat(Stream.of("git", "GIT.EXE", "./git.cmd", "C:Gitbingit.exe", "legit", "git2")
                        .filter(word -> WINDOWS.namesProgram(word, "git")))
                .containsExactly("git", "GIT.EXE", "./git.cmd", "C:Gitbingit.exe");
    }
}
