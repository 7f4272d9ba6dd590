package dev.agentbridge.model;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.agentbridge.testing.NeedsSh;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.io.TempDir;

/** Real shells read the words that the owner is told to paste. */
class WordToPasteTest {
    private static final List<String> PIECES = List.of(
            "a",
            " ",
            "'",
            "\u2019",
            "\"",
            "\u201d",
            "\\",
            "$HOME",
            "`",
            "%PATH%",
            "!",
            ";ni hit;",
            "$(ni hit)",
            "&",
            "|",
            ">hit",
            "^",
            "@a",
            ",",
            "##[",
            "*");

    private static final List<String> TEXTS = PIECES.stream()
            .flatMap(
                    first -> PIECES.stream().flatMap(second -> Stream.of(first + second, "x" + first + second + first)))
            .toList();

    @TempDir
    private Path directory;

    @Test
    void onWindowsOnlyWhatAllThreeShellsLeaveAloneIsQuoted() {
        assertThat(Stream.of(
                                "command:ls",
                                "command:mvn -q test && echo 'a'",
                                "dir:C:\\a b",
                                "a&b",
                                "a \"b\" %c% $d",
                                "C:\\")
                        .map(SafeText::windowsWord))
                .containsExactly(
                        "command:ls",
                        "\"command:mvn -q test && echo 'a'\"",
                        "\"dir:C:\\a b\"",
                        "\"a\\x26b\"",
                        "\"a \\x22b\\x22 \\x25c\\x25 \\x24d\"",
                        "\"C:\\x5c\"");
    }

    @Test
    @NeedsSh
    void shReadsEachWordBack() throws Exception {
        List<String> shell = List.of("/bin/sh");

        assertThat(printed(shell, "printf '%s\\n' ", SafeText::unixWord)).isEqualTo(TEXTS);
        assertThat(printed(shell, "printf '%s\\n' ", SafeText::windowsWord))
                // Two backslashes meet only where the second begins a character that is spelled out.
                .isEqualTo(betweenTheQuotes().stream()
                        .map(word -> word.replaceAll("\\\\(\\\\[xu])", "$1"))
                        .toList());
    }

    @Test
    @EnabledIfSystemProperty(named = "powershell", matches = ".+", disabledReason = "-Dpowershell names no program")
    void powerShellRunsNothingInAWord() throws Exception {
        List<String> shell = List.of(System.getProperty("powershell"), "-NoProfile", "-File");

        assertThat(printed(shell, "Write-Output ", SafeText::windowsWord)).isEqualTo(betweenTheQuotes());
        // It ends a word at each apostrophe, so only the pieces come back.
        assertThat(String.join("", printed(shell, "Write-Output ", SafeText::unixWord)))
                .contains("$(ni hit)")
                .doesNotContain(directory.toString());
    }

    private static List<String> betweenTheQuotes() {
        return TEXTS.stream()
                .map(text -> SafeText.windowsWord(text).replace("\"", ""))
                .toList();
    }

    private List<String> printed(List<String> shell, String print, UnaryOperator<String> word) throws Exception {
        Path script = Files.write(
                directory.resolve("script.ps1"),
                TEXTS.stream().map(text -> print + word.apply(text)).toList());
        ProcessBuilder command = new ProcessBuilder(
                Stream.concat(shell.stream(), Stream.of(script.toString())).toList());
        command.environment()
                .putAll(Map.of(
                        "HOME",
                        directory.toString(),
                        "POWERSHELL_TELEMETRY_OPTOUT",
                        "1",
                        "POWERSHELL_UPDATECHECK",
                        "Off",
                        "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT",
                        "1"));
        Process process =
                command.directory(directory.toFile()).redirectErrorStream(true).start();
        process.getOutputStream().close();
        List<String> lines = process.inputReader(UTF_8).lines().toList();

        assertThat(process.waitFor()).as("%s", lines).isZero();
        assertThat(directory.resolve("hit")).doesNotExist();
        return lines;
    }
}
