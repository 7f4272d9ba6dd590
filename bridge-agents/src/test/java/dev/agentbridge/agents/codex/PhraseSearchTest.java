package dev.agentbridge.agents.codex;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.ByteBuffer;
import java.util.List;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.Chars;
import net.jqwik.api.constraints.Size;
import net.jqwik.api.constraints.StringLength;
import org.junit.jupiter.api.Test;

class PhraseSearchTest {

    @Property(seed = "1", tries = 3000)
    void findsWhatAPlainSearchFinds(
            @ForAll @Size(min = 1, max = 3) List<@Chars({'a', 'b'}) @StringLength(min = 4, max = 9) String> phrases,
            @ForAll @Chars({'a', 'b'}) @StringLength(max = 9) String outside,
            @ForAll @Chars({'a', 'b'}) @StringLength(max = 60) String text) {
        ByteBuffer bytes = ByteBuffer.wrap((outside + text + outside).getBytes(UTF_8), outside.length(), text.length());

        assertThat(new PhraseSearch(phrases).anyIn(bytes))
                .isEqualTo(phrases.stream().anyMatch(text::contains));
    }

    @Test
    void findsAPhraseAtEveryOffset() {
        PhraseSearch phrases = new PhraseSearch(List.of("dial tcp", "Could not resolve host"));
        for (int offset = 0; offset < 20; offset++) {
            assertThat(phrases.anyIn(UTF_8.encode("é".repeat(3) + " ".repeat(offset) + "dial tcp")))
                    .as("at %d", offset)
                    .isTrue();
        }
    }
}
