package dev.agentbridge.internal.mask;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.stream.IntStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class OutputDigestTest {
    @ParameterizedTest
    @ValueSource(
            strings = {
                "[ERROR] Tests run: 3, Failures: 1, Errors: 0 <<< FAILURE! -- in PagerTest",
                "[\u001b[1;31mERROR\u001b[m] /src/Pager.java:[3,9] cannot find symbol",
                "PagerTest > lastPage() FAILED",
                "--- FAIL: TestLastPage (0.00s)",
                "not ok 3 - last page",
                "src/pager.c:3:9: error: expected ';'",
                "error[E0425]: cannot find value",
                "pager.ts(3,9): error TS2304: Cannot find name",
                "Traceback (most recent call last):"
            })
    void aFailureIsFoundAmongLinesThatOnlySoundLikeOne(String failure) {
        String noise =
                "12:00 ERROR expected in this test\nTests run: 3, Failures: 0, Errors: 0\ntest failsOnBadInput ... ok\n"
                        .repeat(500);

        assertThat(new OutputDigest(0, 200, 100).of(noise + failure + "\nits detail\n" + noise))
                .contains(failure + "\nits detail\n");
    }

    @Property(seed = "17", tries = 200)
    void everyLineIsKeptInOrderOrCounted(
            @ForAll @IntRange(max = 400) int before, @ForAll @IntRange(max = 400) int after) {
        List<String> lines = IntStream.rangeClosed(0, before + after)
                .mapToObj(i -> i == before ? "FAILED" : "line " + i)
                .toList();

        String digest = new OutputDigest(50, 100, 100).of(String.join("\n", lines));

        int next = 0;
        for (String line : digest.lines().toList()) {
            if (line.startsWith("[")) {
                next += Integer.parseInt(line.replaceAll("\\D", ""));
            } else {
                assertThat(line).isEqualTo(lines.get(next++));
            }
        }
        assertThat(next).isEqualTo(lines.size());
        assertThat(digest)
                .contains("FAILED")
                .endsWith(lines.get(before + after))
                .hasSizeLessThan(450);
    }

    @Test
    void oneEndlessLineIsCut() {
        assertThat(new OutputDigest(50, 100, 100).of("x".repeat(100_000) + "\nend"))
                .endsWith("x [cut]\nend")
                .hasSizeLessThan(2100);
    }
}
