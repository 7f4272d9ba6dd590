package dev.agentbridge.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.charset.Charset;
import java.util.Map;
import org.junit.jupiter.api.Test;

class WindowsConsoleTest {
    @Test
    void theLaunchersLineIsSplitAsAWindowsProgramWould() {
        assertThat(
                        LauncherArguments.split(
                                " a\t\"b c\" \"\" *.md C:\\x\\ \"C:\\y z\\\\\" \"say \\\"hi\\\"\" \"a \"\"b\"\" c\" --o=\"p q\"r 漢"))
                .containsExactly(
                        "a", "b c", "", "*.md", "C:\\x\\", "C:\\y z\\", "say \"hi\"", "a \"b\" c", "--o=p qr", "漢");
    }

    @Test
    void whatTheConsoleLacksIsSpelledOut() throws IOException {
        Charset page = Charset.forName("IBM437");
        ByteArrayOutputStream console = new ByteArrayOutputStream();

        new ConsoleStream(console, page).write("café 漢\n".getBytes(UTF_8));

        assertThat(console.toString(page)).isEqualTo("café \\u6f22\n");
    }

    @Test
    void onlyATerminalThatNamesItselfGetsEscapeCodes() {
        assertThat(Terminal.Kind.ofConsole(Map.of(), true)).isEqualTo(Terminal.Kind.INTERACTIVE);
        assertThat(Terminal.Kind.ofConsole(Map.of("WT_SESSION", "1"), true)).isEqualTo(Terminal.Kind.FULL);
        assertThat(Terminal.Kind.ofConsole(Map.of(), false)).isEqualTo(Terminal.Kind.FULL);
    }
}
