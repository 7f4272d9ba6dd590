package dev.agentbridge.internal.mask;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.TextNode;
import dev.agentbridge.internal.json.Json;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.constraints.IntRange;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class MaskingTest {
    private static final String VALUE = "pä\"ss\\word/42";
    private static final String KEY_LINE = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASC".repeat(2);
    private static final String PRIVATE_KEY =
            "-----BEGIN " + "PRIVATE KEY-----\n" + (KEY_LINE + "\n").repeat(25) + "-----END PRIVATE KEY-----";
    private static final Masker MASKER = Masker.of(List.of(Map.of("DB_PASSWORD", VALUE)));

    /** A text that gives a secret away, and a part of the secret that no escaping alters. */
    record Leak(String text, String telltale) {}

    static Stream<Leak> leaks() {
        String tail = "Zq7".repeat(14);
        return Stream.concat(
                Stream.of(
                        new Leak(VALUE, "word"),
                        new Leak(PRIVATE_KEY, "MIIEvQ"),
                        new Leak("https://me:Zq7Zq7@localhost/", "Zq7"),
                        new Leak("AKIA" + "ZQ77".repeat(4), "ZQ77"),
                        new Leak("eyJ" + tail + ".eyJ" + tail + "." + tail, "Zq7"),
                        new Leak("AIza" + tail.substring(0, 35), "Zq7")),
                Stream.of(
                                "Authorization: Bearer ",
                                "Authorization: Basic ",
                                "sk-",
                                "sk-ant-",
                                "ghp_",
                                "github_pat_",
                                "glpat-",
                                "npm_",
                                "xoxb-")
                        .map(prefix -> new Leak(prefix + tail, "Zq7")));
    }

    @ParameterizedTest
    @MethodSource("leaks")
    void aSecretIsMaskedHoweverOftenItWasEscaped(Leak leak) {
        for (int levels = 0; levels <= 3; levels++) {
            assertThat(MASKER.mask(escaped("before\n" + leak.text() + "\nafter", levels)))
                    .doesNotContain(leak.telltale())
                    .contains("before", "[masked]", "after");
        }
    }

    @Property(tries = 400, seed = "1")
    void noSplitOrCutOfAStreamLetsASecretIntoTheLog(
            @ForAll("anyLeak") Leak leak,
            @ForAll @IntRange(max = 2) int levels,
            @ForAll("boundary") int boundary,
            @ForAll @IntRange(max = 1800) int before,
            @ForAll("boundary") int after,
            @ForAll("readSizes") List<Integer> reads,
            @ForAll boolean roomy)
            throws IOException {
        String text = ".".repeat(Math.max(0, boundary - before))
                + escaped(" " + leak.text() + " ", levels)
                + ".".repeat(after);

        String log = log(text, reads, roomy ? 1 << 20 : 4096);

        assertThat(log).doesNotContain(leak.telltale());
        if (roomy) {
            assertThat(log).isEqualTo(MASKER.mask(text));
        } else {
            assertThat(log.length()).isLessThanOrEqualTo(4096);
        }
    }

    @Provide
    Arbitrary<Leak> anyLeak() {
        return Arbitraries.of(leaks().toList());
    }

    @Provide
    Arbitrary<List<Integer>> readSizes() {
        return Arbitraries.integers().between(1, 32_768).list().ofMinSize(1).ofMaxSize(5);
    }

    /** Where a small log's start ends, and where a long line is cut. */
    @Provide
    Arbitrary<Integer> boundary() {
        return Arbitraries.of(0, 2000, 16_384, 49_152, 65_536, 81_920);
    }

    @ParameterizedTest
    @MethodSource("leaks")
    void aSecretIsMaskedWhenItArrivesByteByByteOrIsCutShort(Leak leak) throws IOException {
        assertThat(log(leak.text(), List.of(1), 1 << 20)).isEqualTo(MASKER.mask(leak.text()));
        for (int most = 8; most < 100; most++) {
            assertThat(MASKER.mask(leak.text() + ".".repeat(100), most))
                    .doesNotContain(leak.telltale())
                    .hasSizeLessThanOrEqualTo(most);
        }
    }

    @ParameterizedTest
    @CsvSource({
        "OPENAI_API_KEY, true",
        "GITHUB_TOKEN, true",
        "db_password, true",
        "NPM_AUTH, true",
        "PATH, false",
        "SSH_AUTH_SOCK, false",
        "TOKEN_FILE, false",
        "MAX_OUTPUT_TOKENS, false",
        "GIT_AUTHOR_NAME, false"
    })
    void aVariablesNameDecidesWhetherItsValueIsSecret(String name, boolean secret) {
        assertThat(Masker.of(List.of(Map.of(name, "some-value"))).mask("some-value"))
                .isEqualTo(secret ? "[masked]" : "some-value");
    }

    @Test
    void aForgedKeyHeaderCannotHideACommand() {
        assertThat(MASKER.mask("echo -----BEGIN " + "PRIVATE KEY-----; rm -r src; echo -----END PRIVATE KEY-----"))
                .contains("; rm -r src;");
    }

    /** At this size, a quadratic search would not end within the suite's timeout. */
    @ParameterizedTest
    @ValueSource(
            strings = {
                "\\",
                "Bearer ",
                "://a:",
                "eyJ",
                "eyJaaaaaaaa.",
                "sk-",
                "-----BEGIN RSA PRIVATE" + " KEY-----",
                "-----BEGIN \n"
            })
    void textThatIsMadeToBeSlowIsMaskedAllTheSame(String bait) throws IOException {
        String text = bait.repeat((2 << 20) / bait.length()) + " " + VALUE;

        assertThat(MASKER.mask(text)).endsWith(" [masked]");
        assertThat(log(text, List.of(8192), 8 << 20)).endsWith(" [masked]");
    }

    private static String escaped(String text, int levels) {
        return levels == 0 ? text : escaped(Json.write(TextNode.valueOf(text)), levels - 1);
    }

    private static String log(String text, List<Integer> reads, int mostBytes) throws IOException {
        byte[] bytes = text.getBytes(UTF_8);
        ByteArrayOutputStream kept = new ByteArrayOutputStream();
        try (MaskedLog log = new MaskedLog(kept, MASKER, mostBytes)) {
            for (int at = 0, read = 0; at < bytes.length; read++) {
                int length = Math.min(bytes.length - at, reads.get(read % reads.size()));
                log.write(Arrays.copyOfRange(bytes, at, at + length), length);
                at += length;
            }
        }
        return kept.toString(UTF_8);
    }
}
