package dev.agentbridge;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.agentbridge.model.BridgeException;
import dev.agentbridge.model.Grant;
import dev.agentbridge.testing.NeedsSh;
import java.io.RandomAccessFile;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

class ConfigurationTest {
    private static final String BY_HAND = """
            // Für später
            {
              /* The default. */ "default_agent": "careful",
              "agents": {"careful": {"type": "beta", "args": ["-x",],},},
            }
            """;

    @AutoClose
    private final Bench bench = new Bench();

    static Stream<Named<byte[]>> savedFiles() {
        return Stream.of(
                Named.of("UTF-8", BY_HAND.getBytes(UTF_8)),
                Named.of("with a byte-order mark and CRLF", ("\ufeff" + BY_HAND.replace("\n", "\r\n")).getBytes(UTF_8)),
                Named.of("UTF-16", ("\ufeff" + BY_HAND).getBytes(StandardCharsets.UTF_16LE)),
                Named.of(
                        "with tabs and no final line feed",
                        BY_HAND.replace("  ", "\t").strip().getBytes(UTF_8)));
    }

    @ParameterizedTest
    @MethodSource("savedFiles")
    void aFileAsPeopleSaveItIsRead(byte[] content) throws Exception {
        Files.write(bench.state.resolve("config.json"), content);

        assertThat(bench.open().tasks().run(bench.request("answer Done.")).agent())
                .isEqualTo("careful");
    }

    @Test
    void aHugeFileIsRefusedWithTheLimit() throws Exception {
        try (RandomAccessFile file =
                new RandomAccessFile(bench.state.resolve("config.json").toFile(), "rw")) {
            file.setLength(100 << 20);
        }

        assertThat(catchThrowableOfType(BridgeException.class, bench::open))
                .hasMessageContaining("limit of 1 MiB")
                .returns(BridgeException.Code.INVALID_CONFIG, BridgeException::code);
    }

    @Test
    @NeedsSh
    void aPipeIsRefusedAndNotWaitedFor() throws Exception {
        Path file = bench.state.resolve("config.json");
        Files.deleteIfExists(file);
        assertThat(new ProcessBuilder("mkfifo", file.toString()).start().waitFor())
                .isZero();

        assertThat(catchThrowableOfType(BridgeException.class, bench::open)).hasMessageContaining("not a regular file");
    }

    @Test
    void aFloodOfFaultsIsCutShort() throws Exception {
        bench.configure(IntStream.range(0, 50_000)
                .mapToObj(i -> "'key" + i + "': 1")
                .collect(Collectors.joining(",", "{", "}")));

        assertThat(catchThrowableOfType(BridgeException.class, bench::open).problems())
                .hasSize(101)
                .endsWith("and 49900 more");
    }

    @Test
    void everyFaultIsReportedAtOnceWithItsLineAndTheNearestKey() throws Exception {
        bench.configure("""
                {
                  'max_paralel': 2,
                  'agents': {
                    'alpha': {'modle': 'm',
                              'pass_env': ['KEY=value']},
                    'other': {'type': 'gamma'}
                  },
                  'pools': {'any': ['alpah']},
                  'limits': {'timeout': 'soon',
                             'criteria': 0},
                  'delegation': 'no',
                  'allowed_workspaces': ['relative']
                }
                """);

        assertThat(catchThrowableOfType(BridgeException.class, bench::open).problems())
                .containsExactly(
                        bench.state.resolve("config.json")
                                + ", line 2: max_paralel is not a known key; the nearest is \"max_parallel\"",
                        "line 4: agents.alpha.modle is not a known key; the nearest is \"model\"",
                        "line 5: agents.alpha.pass_env must list variables by name, without values",
                        "line 6: agents.other.type must be one of alpha, beta",
                        "line 8: pools.any names \"alpah\", which is no profile; the nearest is \"alpha\"",
                        "line 9: limits.timeout must be a duration such as 90s, 10m or 1h, of at most a year",
                        "line 10: limits.criteria must be between 1 and 10000",
                        "line 11: delegation must be true or false",
                        "line 12: allowed_workspaces must list absolute paths, which \"relative\" is not");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            quoteCharacter = '"',
            value = {
                "[]                                        | must be one JSON object",
                "{} {}                                     | more after the closing brace",
                "{'agents': {                              | line 1",
                "{'max_parallel': 1, 'max_parallel': 2}    | is set twice",
                "{'max_parallel': 0}                       | max_parallel must be between 1 and 10000",
                "{'sandbox': {'hosts': ['a.example.org:443']}} | with no port or path",
                "{'sandbox': {'ports': [80]}}              | ports from 1024 to 65535",
                "{'sandbox': {'read': ['relative']}}       | must list absolute paths",
                "{'rules': [{'allow': 'git status'}]}      | line 1: rules.0.allow must be command:",
                "{'rules': [{'alow': 'command:ls'}]}       | the nearest is",
                "{'rules': ['command:ls']}                 | must be a list of objects",
                "{'workspaces': {'app': {}}}               | must be an absolute path",
                "{'workspaces': {'~/a': {}, '~/a/': {}}}   | a second time",
                "{'workspaces': {'/a': {'verify': ' '}}}   | workspaces./a.verify must not be empty",
                "{'workspaces': {'/a': {'setup': ['']}}}   | must not hold an empty command",
                "{'workspaces': {'/a': {'default_agent': 'x'}}} | names no profile or pool",
                "{'default_agent': 'nobody'}               | names no profile or pool",
                "{'pools': {'any': []}}                    | needs at least one member",
                "{'agents': {'../up': {'type': 'alpha'}}}  | needs a name of letters",
                "{'agents': {'alpha': {'env': {'A': 1}}}}  | an object whose values are texts"
            })
    void aFaultyFileStartsNoTask(String json, String complaint) throws Exception {
        bench.configure(json);

        assertThat(Bench.refusal(
                        BridgeException.Code.INVALID_CONFIG,
                        () -> bench.open().tasks().submit(bench.request("answer Done."))))
                .contains("config.json", complaint);
    }

    @Test
    void aFileThatIsBrokenDuringARunDoesNotKeepTheTaskFromEnding() throws Exception {
        TaskHandle handle = bench.open().tasks().submit(bench.request("await go", "need make"));
        Bench.until(() -> !bench.alpha.launches.isEmpty());

        bench.configure("{");
        bench.signal("go");

        assertThat(handle.await().approval().orElseThrow().defaultGrants()).containsExactly(Grant.command("make"));
    }
}
