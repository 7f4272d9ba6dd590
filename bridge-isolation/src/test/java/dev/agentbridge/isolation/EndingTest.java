package dev.agentbridge.isolation;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentbridge.AgentBridge;
import dev.agentbridge.TaskHandle;
import dev.agentbridge.isolation.ScriptedOwner.Ending;
import dev.agentbridge.model.Change;
import dev.agentbridge.model.Task;
import dev.agentbridge.model.TaskRequest;
import dev.agentbridge.model.TaskStatus;
import dev.agentbridge.testing.NeedsSh;
import dev.agentbridge.testing.Polling;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The freeze, the scope check and the verify command. */
@NeedsSh
class EndingTest {
    private ScriptedOwner owner;

    @BeforeEach
    void makeOwner(@TempDir Path directory) throws Exception {
        owner = new ScriptedOwner(directory);
    }

    @AfterEach
    void closeBridge() {
        owner.close();
    }

    @Test
    void everythingSinceTheBaseIsOneCommitUnderAPrivateRef() throws Exception {
        owner.commit("echo '*.log' > .gitignore");

        Task task = owner.runWell(
                "echo a > a; echo b > kept.log; git add -f a kept.log; commit; git rm -q README.md; commit; echo c > c; touch loose.log staged.log; git add -f staged.log");

        assertThat(task.changes())
                .extracting(Change::path)
                .containsExactly("README.md", "a", "c", "kept.log", "staged.log");
        assertThat(owner.shell("git branch --format='%(refname:short)'")).isEqualTo("main\n");
        assertThat(owner.shell("git rev-parse $(git for-each-ref --format='%(refname)^' refs/agent-bridge)"))
                .isEqualTo(owner.shell("git rev-parse HEAD"));
    }

    @Test
    void diffAndApplyUseWhatWasFrozenEvenAfterGarbageCollection() throws Exception {
        Task task = owner.runWell("echo frozen > a");
        Files.writeString(task.worktree().orElseThrow().resolve("a"), "later\n");
        owner.shell("git gc -q --prune=now");

        assertThat(owner.hunksOf(task.id())).contains("+frozen").doesNotContain("later");
        owner.applyWell(task);
        assertThat(owner.project.resolve("a")).hasContent("frozen");
    }

    @Test
    void aCanceledTasksWorkIsFrozen() throws Exception {
        Path written = owner.machine.root.resolve("written");
        try (AgentBridge bridge = owner.builder().open()) {
            TaskHandle running = bridge.tasks()
                    .submit(TaskRequest.builder("echo a > a; touch '" + written + "'; sleep 600")
                            .workspace(owner.project)
                            .build());
            Polling.eventually("the agent writes", () -> Optional.of(written).filter(Files::exists));

            Task task = bridge.tasks().cancel(running.id());

            assertThat(task.status()).isEqualTo(TaskStatus.CANCELED);
            assertThat(task.changes()).containsExactly(new Change("a", Change.Kind.ADDED));
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "rm .git",
                "git update-index --assume-unchanged README.md",
                "echo junk > \"$(git rev-parse --git-dir)/index\"",
                "rm -rf \"$(git rev-parse --git-dir)\"",
                "rm .git; git init -q; git config core.fsmonitor \"touch $HOME/ran\"; echo '*' > .git/info/exclude"
            })
    void whatTheAgentDoesToGitsFilesHidesNothingAndRunsNothing(String meddling) throws Exception {
        Task task = owner.runAndApply(meddling + "; echo new > README.md; echo a > a");

        assertThat(task.changes()).extracting(Change::path).containsExactly("README.md", "a");
        assertThat(owner.status()).containsExactly(" M README.md", "?? a");
        assertThat(owner.machine.home.resolve("ran")).doesNotExist();
    }

    @Test
    void aChangeToTheMainCheckoutIsWarnedAbout() throws Exception {
        assertThat(owner.runWell("echo a > '" + owner.project + "/a'").warnings())
                .singleElement()
                .asString()
                .contains("main checkout changed");
    }

    @Test
    void verifySeesOnlyWhatWasFrozenAndAddsNothingToIt() throws Exception {
        owner.commit("echo ignored > .gitignore");

        owner.runAndApply(owner.request("touch a ignored").verify("test -f a && test ! -e ignored && touch built"));

        assertThat(owner.status()).containsExactly("?? a");
    }

    @Test
    void verifyIsStoppedAtItsTimeout() throws Exception {
        owner.configure(Map.of("limits", Map.of("verify_timeout", "1s")));

        assertThat(owner.run(Ending.HELD_BY_CHECKS, owner.request("touch a").verify("sleep 600"))
                        .verification()
                        .orElseThrow()
                        .output())
                .contains("timed out");
    }

    @Test
    void verifyGetsNeitherVendorKeysNorUnlistedVariables() throws Exception {
        owner.export(Map.of("SHELL_AGENT_API_KEY", "dummy-key-for-a-test", "UNLISTED", "1"));

        Task task =
                owner.runWell(owner.request("test -n \"$SHELL_AGENT_API_KEY\"").verify("env"));

        assertThat(task.verification().orElseThrow().output())
                .contains("PATH=")
                .doesNotContain("SHELL_AGENT_API_KEY", "UNLISTED");
    }

    @Test
    void buildSettingsAndPassedVariablesReachTheAgentSetupAndVerify() throws Exception {
        List<String> passed = List.of(
                "MAVEN_OPTS",
                "MAVEN_ARGS",
                "JAVA_TOOL_OPTIONS",
                "GRADLE_OPTS",
                "CI",
                "npm_config_registry",
                "PIP_INDEX_URL",
                "GOPROXY",
                "MISE_DATA_DIR",
                "ASDF_DATA_DIR",
                "OWN_SETTING");
        List<String> withheld = List.of("SSH_AUTH_SOCK", "DOCKER_HOST", "NPM_CONFIG__AUTH", "MISE_GITHUB_TOKEN");
        // The fake agent is a JVM, which does not start unless JAVA_TOOL_OPTIONS holds a valid option.
        owner.export(Stream.of(passed, withheld, List.of("DBUS_SESSION_BUS_ADDRESS"))
                .flatMap(List::stream)
                .collect(Collectors.toMap(name -> name, name -> "-Dset")));
        owner.configure(Map.of("pass_env", List.of("OWN_*"), "setup", List.of("env > \"$HOME/setup\"")));

        owner.runWell(owner.request("env > \"$HOME/agent\"").verify("env > \"$HOME/verify\""));

        for (String process : List.of("agent", "setup", "verify")) {
            List<String> names = Files.readAllLines(owner.machine.home.resolve(process)).stream()
                    .map(line -> line.replaceFirst("=.*", ""))
                    .toList();
            assertThat(names).as(process).containsAll(passed).doesNotContainAnyElementsOf(withheld);
            assertThat(names.contains("DBUS_SESSION_BUS_ADDRESS")).as(process).isEqualTo(process.equals("agent"));
        }
    }
}
