package dev.agentbridge;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.agentbridge.model.BridgeException;
import dev.agentbridge.testing.NeedsSh;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What the configuration, the remembered file and a plan have in common: any optional key can stand alone, and no file may be empty. */
class SettingsFilesTest {
    private static final String IN_EVERY_LAYER = """
            'default_agent': 'alpha'
            'setup': ['true']
            'setup': []
            'rules': []
            'rules': [{'allow': 'command:ls'}]
            'rules': [{'deny': 'command:ls'}]
            'rules': [{'deny': 'command:ls', 'reason': 'No.'}]
            'sandbox': {}
            'sandbox': {'enabled': false}
            'sandbox': {'read': ['~/a']}
            'sandbox': {'write': ['~/a']}
            'sandbox': {'caches': ['~/a']}
            'sandbox': {'hosts': ['a.example.org']}
            'sandbox': {'ports': [8080]}
            """;
    private static final String IN_A_WORKSPACE = """

            'verify': 'true'
            'verify': null
            'owns': ['src']
            'repair': 0
            """;
    private static final String AT_THE_TOP = """
            'workspaces': {}
            'agents': {}
            'pools': {'any': ['alpha']}
            'max_parallel': 1
            'allowed_workspaces': ['~']
            'delegation': true
            'notify': 'true'
            'pass_env': ['A']
            'budget': {'tokens_per_task': 1}
            'budget': {'tokens_per_day': 1}
            """;
    private static final String IN_A_PROFILE = """

            'type': 'beta'
            'executable': 'a'
            'model': 'm'
            'args': ['-x']
            'env': {'A': 'b'}
            'pass_env': ['A']
            'trust_repository': true
            """;
    private static final String IN_THE_LIMITS = """
            'timeout': '1m'
            'idle_timeout': '1m'
            'verify_timeout': '1m'
            'git_timeout': '1m'
            'request_bytes': 2000
            'criteria': 1
            'owned_paths': 1
            'refusals': 1
            'response_bytes': 2000
            'log_bytes': 2000
            'apply_files': 1
            'apply_bytes': 1
            'import_bytes': 1
            """;
    private static final String IN_A_PLAN = """
            'agent': 'alpha'
            'model': 'm'
            'effort': 'low'
            'context': 'c'
            'criteria': ['c']
            'owns': ['src']
            'autonomy': 'full'
            'verify': 'true'
            'repair': 1
            'schema': {'type': 'object'}
            'labels': {'a': 'b'}
            'sandbox': true
            'include_uncommitted': true
            'timeout': '1m'
            'idle_timeout': '1m'
            'wait_for_approval': '1m'
            'wait_for_quota': '1m'
            """;

    @AutoClose
    private final Bench bench = new Bench();

    private final AgentBridge bridge = bench.open();

    @ParameterizedTest
    @ValueSource(strings = {"config.json", "remembered.json"})
    void eachOptionalSettingCanStandAlone(String name) throws Exception {
        List<String> files = Stream.of(
                        each("{%s}", IN_EVERY_LAYER + AT_THE_TOP),
                        each("{'workspaces': {'~': {%s}}}", IN_EVERY_LAYER + IN_A_WORKSPACE),
                        each("{'agents': {'alpha': {%s}}}", IN_A_PROFILE),
                        each("{'limits': {%s}}", IN_THE_LIMITS))
                .flatMap(some -> some)
                .toList();

        assertThat(files).allSatisfy(json -> {
            Files.writeString(bench.state.resolve(name), json);
            assertThat(bridge.rules().list(bench.home)).hasSize(json.contains("command:ls") ? 1 : 0);
        });
    }

    @Test
    void eachOptionalKeyOfAPlanCanStandAlone() {
        Stream<String> files = Stream.concat(
                each("{'name': 'p', 'steps': [{'id': 'a', 'task': 't'}], %s}", IN_A_PLAN + "'workspace': '.'"),
                each("{'name': 'p', 'steps': [{'id': 'a', 'task': 't', %s}]}", IN_A_PLAN + "'after': []"));

        assertThat(files).allSatisfy(json -> {
            Path file = Files.writeString(bench.home.resolve("plan.json"), json);
            assertThat(bridge.plans().read(file, bench.home).steps()).hasSize(1);
        });
    }

    @ParameterizedTest
    @ValueSource(strings = {"", " \n", "\uFEFF\n", "// rules\n", "/* {} */", "# rules"})
    void aFileWithNoValueIsAnError(String content) throws Exception {
        Path plan = Files.writeString(bench.home.resolve("plan.json"), content);
        assertThat(Bench.refusal(
                        BridgeException.Code.INVALID_REQUEST,
                        () -> bridge.plans().read(plan, bench.home)))
                .contains("plan.json holds no JSON value");

        for (String name : List.of("config.json", "remembered.json")) {
            Path file = Files.writeString(bench.state.resolve(name), content);
            assertThat(Bench.refusal(
                            BridgeException.Code.INVALID_CONFIG,
                            () -> bridge.tasks().submit(bench.request("done"))))
                    .contains(name + " holds no JSON value");
            Files.delete(file);
        }
    }

    @ParameterizedTest
    @NeedsSh
    @ValueSource(strings = {"config.json", "remembered.json"})
    void aLinkToAFileThatIsGoneIsAnError(String name) throws Exception {
        Files.createSymbolicLink(bench.state.resolve(name), bench.home.resolve("gone"));

        assertThatThrownBy(() -> bridge.tasks().submit(bench.request("done")))
                .isInstanceOf(BridgeException.class)
                .hasMessageContaining(name);
    }

    private static Stream<String> each(String frame, String keys) {
        return keys.lines().map(key -> frame.formatted(key).replace('\'', '"'));
    }
}
