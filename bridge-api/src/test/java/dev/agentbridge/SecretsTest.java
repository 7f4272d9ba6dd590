package dev.agentbridge;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentbridge.internal.os.Disk;
import dev.agentbridge.model.Grant;
import dev.agentbridge.model.Refusal;
import dev.agentbridge.model.Task;
import dev.agentbridge.model.TaskEvent;
import dev.agentbridge.model.TaskRequest;
import dev.agentbridge.testing.NeedsSh;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.OS;

class SecretsTest {
    private static final String SECRET = "correct-horse-battery";

    @AutoClose
    private final Bench bench = new Bench();

    @Test
    void anAgentGetsOnlyTheAllowListItsVendorsVariablesAndItsProfiles() throws Exception {
        bench.environment.putAll(Map.of(
                "ALPHA_REGION",
                "north",
                "BETA_REGION",
                "south",
                "PASSED",
                "on",
                "UNLISTED",
                "no",
                "https_proxy",
                "proxy",
                "JAVA_HOME",
                "jdk",
                "PWD",
                "/stale"));
        bench.configure("{'agents': {'alpha': {'pass_env': ['PASSED'], 'env': {'OWN': 'mine', 'PWD': '/wrong'}}}}");
        AgentBridge bridge = bench.open();
        TaskRequest request = bench.steps("environment", "answer Done.")
                .verify(OS.WINDOWS.isCurrentOs() ? "set" : "env")
                .build();

        Task task = bridge.tasks().run(request);

        assertThat(bridge.tasks().log(task.id(), TaskManager.Log.STDERR).lines())
                .contains(
                        "ALPHA_REGION=north",
                        "PASSED=on",
                        "OWN=mine",
                        "https_proxy=proxy",
                        "JAVA_HOME=jdk",
                        "PWD=" + request.workspace())
                .noneMatch(line -> line.startsWith("BETA_REGION") || line.startsWith("UNLISTED"));
        assertThat(task.verification().orElseThrow().output())
                .contains("JAVA_HOME=jdk", OS.WINDOWS.isCurrentOs() ? "NoDefaultCurrentDirectoryInExePath=1" : "PATH=")
                .doesNotContain("ALPHA_REGION", "PASSED", "OWN=");
    }

    @Test
    @NeedsSh
    void aSecretThatTheAgentPrintsReachesNoFileNoListenerAndNoGrant() throws Exception {
        bench.environment.put("ALPHA_API_KEY", SECRET);
        AgentBridge bridge =
                bench.open(builder -> builder.approvalHandler((task, request) -> ApprovalHandler.Answer.DECLINE));
        List<TaskEvent> events = new CopyOnWriteArrayList<>();

        Task task = bridge.tasks()
                .run(
                        bench.steps(
                                        "shell for word in say refused asks; do echo $word $ALPHA_API_KEY $word; done; echo $ALPHA_API_KEY | tee leak >&2",
                                        "await go",
                                        "exit 1")
                                .waitForApproval(Duration.ofHours(1))
                                .build(),
                        event -> {
                            events.add(event);
                            if (event instanceof TaskEvent.Refused refused
                                    && refused.refusal().reason() == Refusal.Reason.DECLINED) {
                                bench.directory("home/go");
                            }
                        });

        assertThat(task.toJson())
                .doesNotContain(SECRET)
                .contains("[masked] say", "[masked] refused", "[masked] asks", "finished: [masked]");
        assertThat(task.approval().orElseThrow().options())
                .noneMatch(option -> option.grant().kind().equals(Grant.COMMAND));
        assertThat(events)
                .anyMatch(TaskEvent.Waiting.class::isInstance)
                .noneMatch(event -> event.toString().contains(SECRET));
        assertThat(events)
                .filteredOn(TaskEvent.Waiting.class::isInstance)
                .allSatisfy(
                        event -> assertThat(((TaskEvent.Waiting) event)
                                        .request()
                                        .option()
                                        .exposes())
                                .isEqualTo(
                                        "runs [masked] asks; what looks like a secret in it is masked, so you do not see all of it"));
        assertThat(filesThatHoldTheSecret()).isEmpty();
    }

    @Test
    void theStoredRequestIsExactAndPrivateAndIsMaskedWhenShown() throws Exception {
        bench.environment.put("DEPLOY_TOKEN", SECRET);
        AgentBridge bridge = bench.open();

        Task task = bridge.tasks()
                .run(bench.steps("need make", "answer Done.")
                        .context("Use " + SECRET)
                        .build());

        assertThat(task.request().context()).isEqualTo("Use [masked]");
        assertThat(filesThatHoldTheSecret()).containsExactly(bench.record(task));
        if (!OS.WINDOWS.isCurrentOs()) {
            assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(bench.record(task))))
                    .isEqualTo("rw-------");
        }

        bench.environment.remove("DEPLOY_TOKEN");
        assertThat(bench.open()
                        .approvals()
                        .approve(task.id(), Rerun.withDefaults())
                        .toJson())
                .doesNotContain(SECRET);
        assertThat(bench.alpha.launches)
                .hasSize(2)
                .allMatch(launch -> launch.prompt().contains("Use " + SECRET));
    }

    @Test
    @NeedsSh
    void aNewStateDirectoryIsPrivate() throws Exception {
        Path fresh = bench.root.resolve("fresh");

        bench.open(builder -> builder.stateDirectory(fresh)).tasks().run(bench.request("answer Done."));

        assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(fresh)))
                .isEqualTo("rwx------");
    }

    private List<Path> filesThatHoldTheSecret() throws IOException {
        try (Stream<Path> files = Files.walk(bench.state)) {
            return files.filter(Files::isRegularFile)
                    .filter(file -> Disk.read(file).orElse("").contains(SECRET))
                    .toList();
        }
    }
}
