package dev.agentbridge.model;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.agentbridge.testing.NeedsSh;
import java.io.IOException;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import org.junit.jupiter.api.Test;

class SafeTextTest {
    @Test
    void whatCouldDisguiseACommandIsSpelledOut() {
        assertThat(SafeText.line("a\r\u001b[2K\u009bb\n\u202ec\u200b\u3164 größe"))
                .isEqualTo("a\\r\\x1b[2K\\x9bb\\n\\u{202e}c\\u{200b}\\u{3164} größe");
    }

    @Test
    void onlyAJoinerThatShapesAWordOrAnEmojiIsKeptForReading() {
        String shaped =
                "\u0645\u06cc\u200c\u0631\u0648\u0645 \ud83d\udc69\ud83c\udffd\u200d\u2695\ufe0f \u0915\u094d\u200d\u0937";
        assertThat(SafeText.ForPage.line(shaped))
                .isEqualTo(SafeText.prose(shaped))
                .isEqualTo(shaped);
        assertThat(SafeText.line(shaped)).contains("\\u{200c}");
        assertThat(SafeText.ForPage.line("\u200da\u200db \u0645\u200c\u200c\u0645\u200c"))
                .doesNotContainPattern("\\p{Cf}");
    }

    @Test
    void proseKeepsItsLayoutAndLosesItsColour() {
        assertThat(SafeText.prose("\u001b[31mred\u001b[0m\r\n\tnext\rover")).isEqualTo("red\n\tnext\\rover");
    }

    @Test
    void noLineCanActAsAWorkflowCommand() {
        assertThat(SafeText.lines("::error::x\n  ::add-mask::y\nsee ##[error]z").lines())
                .noneMatch(line -> line.strip().startsWith("::") || line.contains("##["));
    }

    @Test
    void markdownCannotBeClosedFromInside() {
        assertThat(SafeText.markdownSpan("a `` @owner")).isEqualTo("``` a `` @owner ```");
        assertThat(SafeText.markdownBlock("```\n# Heading")).isEqualTo("````text\n```\n# Heading\n````");
    }

    @Property(tries = 300, seed = "1")
    void anyTextIsShownWithoutControlOrDirectionCharacters(@ForAll String text) {
        assertThat(SafeText.line(text) + SafeText.shellWord(text))
                .doesNotContainPattern("[\\p{Cc}\\p{Cf}\\p{Zl}\\p{Zp}]");
    }

    @Property(tries = 100, seed = "1")
    @NeedsSh
    void aShellReadsAQuotedWordBackExactly(@ForAll("shellSyntax") String text) throws IOException {
        Process shell = new ProcessBuilder("/bin/sh", "-c", "printf '<%s>' " + SafeText.shellWord(text))
                .redirectErrorStream(true)
                .start();

        assertThat(new String(shell.getInputStream().readAllBytes(), UTF_8)).isEqualTo("<" + text + ">");
    }

    @Provide
    Arbitrary<String> shellSyntax() {
        return Arbitraries.of(
                        "'",
                        "\"",
                        "\\",
                        "$(echo x)",
                        "`echo x`",
                        "$HOME",
                        "~",
                        "*",
                        " ",
                        ";",
                        "#",
                        "##[",
                        "!",
                        "{a,b}",
                        "a",
                        "ä")
                .list()
                .ofMaxSize(6)
                .map(parts -> String.join("", parts));
    }
}
