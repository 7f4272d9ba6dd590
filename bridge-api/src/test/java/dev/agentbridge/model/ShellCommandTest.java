package dev.agentbridge.model;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ShellCommandTest {
    @Test
    void partsAreWordsWithoutTheirQuotes() {
        assertThat(ShellCommand.parse(
                                "mvn -D'a b'=\"c \\\" d\" te\\\nst 2>&1|tail -n\\ 5 >/dev/null &&\n ls *.java '' ; pwd\n")
                        .orElseThrow()
                        .parts())
                .containsExactly(
                        List.of("mvn", "-Da b=c \" d", "test"),
                        List.of("tail", "-n 5"),
                        List.of("ls", "*.java", ""),
                        List.of("pwd"));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                " \n",
                "a > f",
                "a >> /dev/null",
                "a >/dev/nullx",
                "a 3>/dev/null",
                "a &>/dev/null",
                "a < f",
                "a 2>&12",
                "a <<E\nb\nE",
                ">/dev/null",
                "a $(b)",
                "a `b`",
                "a \"$(b)\"",
                "a \"`b`\"",
                "a $X",
                "a $'b'",
                "a <(b)",
                "X=1 a",
                "X=1; a",
                "export X=1",
                "printf -v PATH x",
                "test -v 'a[$(b)]'",
                "(a)",
                "{ a; }",
                "a &",
                "a & b",
                "a |& b",
                "a &&",
                "a ;; b",
                "; a",
                "! a",
                "if a; then b; fi",
                "a # b",
                "a 'b",
                "a \"b",
                "a \\",
                "a\rb",
                "a* b",
                "{a,b}",
                "eval a"
            })
    void anythingMoreIsNotUnderstood(String command) {
        assertThat(ShellCommand.parse(command)).isEmpty();
    }
}
