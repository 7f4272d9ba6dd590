package dev.agentbridge.cli.worktrees;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentbridge.AgentBridge;
import dev.agentbridge.model.TaskRequest;
import dev.agentbridge.testing.Machine;
import dev.agentbridge.testing.NeedsSh;
import dev.agentbridge.testing.Polling;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Keys, waits for quota, watching, finding and tidying, from the command line. */
@NeedsSh
class LongWorkTest {
    private static final String HALF_THEN_QUOTA =
            "test -e half || { touch half; echo @reset PT1S; echo @fail QUOTA; exit; }; mv half whole";

    private Owner owner;

    @BeforeEach
    void setUp(@TempDir Path directory) throws Exception {
        owner = new Owner(directory);
    }

    @Test
    void aKeyGoesOnFromKeptWorkAndCanBeRepeatedAfterTheApply() throws Exception {
        String script = Owner.savingPrompt(HALF_THEN_QUOTA);
        Owner.Printed first = owner.delegate(5, script, "--key", "k", "--apply");

        Owner.Printed second = owner.delegate(script, "--key", "k", "--apply");

        assertThat(owner.prompt(0)).contains("# Work so far");
        assertThat(owner.status()).containsExactly("?? whole");
        assertThat(owner.delegate(script, "--key", "k", "--apply").id())
                .isEqualTo(second.id())
                .isNotEqualTo(first.id());
        assertThat(owner.shell("git worktree list")).hasLineCount(1);
    }

    @Test
    void workThatWasDiscardedDoesNotComeBackThroughItsKey() throws Exception {
        owner.expect(
                0, "discard", owner.delegate(5, HALF_THEN_QUOTA, "--key", "k").id(), "--yes");

        assertThat(owner.delegate(5, HALF_THEN_QUOTA, "--key", "k").changes()).containsExactly("half");
    }

    @Test
    void aTaskThatWaitedForQuotaGoesOnInItsWorktree() throws Exception {
        Owner.Printed task = owner.delegate(HALF_THEN_QUOTA, "--wait-for-quota", "1h", "--verify", "test -e whole");

        assertThat(task.changes()).containsExactly("whole");
        assertThat(kinds(owner.run("watch", task.id(), "--events").expect(0)))
                .containsExactly(
                        "status", "quota_wait", "status", "status", "verify", "command_exit", "status", "result");
    }

    @ParameterizedTest
    @ValueSource(strings = {"--wait-for-quota=1h", "--key=k"})
    void aPoolHandsOnTheWorkOfATaskThatIsMeantToGoOn(String option) throws Exception {
        owner.configure(Map.of("pools", Map.of("both", List.of("shell", "other"))));

        Owner.Printed task = owner.delegate(HALF_THEN_QUOTA, "--agent", "both", option);

        assertThat(task.each("/attempts", "/agent")).containsExactly("shell", "other");
        assertThat(task.changes()).containsExactly("whole");
    }

    @Test
    void aRepairThatRanOutOfQuotaIsRepeated() throws Exception {
        Owner.Printed task = owner.delegate(
                "if [ $ROUND = 0 ]; then touch first; else " + HALF_THEN_QUOTA + "; fi",
                "--wait-for-quota",
                "1h",
                "--verify",
                "test -e whole",
                "--repair",
                "1");

        assertThat(task.each("/attempts", "/repair_round")).containsExactly("0", "1", "1");
        assertThat(task.changes()).containsExactly("first", "whole");
    }

    @Test
    void watchReplaysAndExitsAsDelegateDid() throws Exception {
        owner.configure(Map.of("setup", List.of("echo ready")));
        Owner.Printed good = owner.delegate("touch a");
        Owner.Printed failing = owner.delegate(7, "touch b", "--verify", "exit 4");
        Owner.Printed refused = owner.delegate(3, "ask make");

        assertThat(owner.run("watch", failing.id()).expect(7).stderr())
                .containsSubsequence(
                        "is running on shell",
                        "setup: echo ready",
                        "exit 0: echo ready",
                        "verify: exit 4",
                        "exit 4: exit 4");
        assertThat(owner.expect(3, "watch", good.id(), failing.id(), refused.id(), "--apply")
                        .each("", "/id"))
                .containsExactly(good.id(), failing.id(), refused.id());
        assertThat(owner.status()).containsExactly("?? a");
        owner.expect(2, "watch", "ffffffff");
    }

    @Test
    void showAndTheTableSayWhatARunningTaskIsDoing() throws Exception {
        assertThat(owner.run("watch").expect(0).stdout()).contains("Nothing runs or waits.");
        owner.delegate("true");
        Owner.Printed refused = owner.delegate(3, "ask make");
        try (AgentBridge bridge = owner.open()) {
            String id = bridge.tasks()
                    .submit(TaskRequest.builder("true")
                            .workspace(owner.project)
                            .verify("touch ~/verifying; sleep 3600")
                            .build())
                    .id();
            Polling.until("the verify", () -> Files.exists(owner.machine.home.resolve("verifying")));

            assertThat(owner.run("show", id).stdout()).containsPattern("Doing +verify: touch");
            assertThat(owner.expect(0, "show", id).text("/activity")).startsWith("verify: touch");
            assertThat(owner.expect(0, "watch").each("", "/id")).containsExactly(id, refused.id());
            assertThat(owner.run("watch").stdout())
                    .containsSubsequence("running", "project", "verify: touch", "waits for approval");
            assertThat(owner.run("cancel", id, "--reason", "too slow").stdout()).contains("canceled: too slow");
        }
    }

    @Test
    void tasksFindsByEveryFlag() throws Exception {
        String passed = owner.delegate("touch heron", "--label", "ticket=a=1", "--verify", "true")
                .id();
        String failed = owner.delegate(1, "exit 1", "--label", "ticket=b").id();

        assertThat(found("--status", "failed,timeout")).containsExactly(failed);
        assertThat(found("--label", "ticket=a=1")).containsExactly(passed);
        assertThat(found("--label", "ticket", "--limit", "1")).containsExactly(failed);
        assertThat(found("--search", "HERON", "--workspace", ".", "--since", "1h"))
                .containsExactly(passed);
        assertThat(found("--since", "2020-01-01 10:30")).hasSize(2);
        assertThat(found("--since", "2020-01-01T10:30:00Z")).hasSize(2);
        assertThat(found("--since", "2999-01-01")).isEmpty();
        assertThat(found("--workspace", "../home")).isEmpty();
        assertThat(owner.run("tasks").stdout())
                .containsPattern("completed +shell +project +\\d{4}-\\d\\d-\\d\\d \\d\\d:\\d\\d +\\w+s +- +passed +1");
        assertThat(owner.run("tasks", "--search", "egret").stdout()).contains("No task matches.");
    }

    @ParameterizedTest
    @CsvSource({
        "tasks --status done,choose from queued",
        "tasks --since yesterday,such as 2h",
        "tasks --limit 0,at least 1",
        "delegate x --label a,NAME=VALUE",
        "delegate x --detach --apply,agent-bridge watch",
        "watch --apply,give its id"
    })
    void aMistypedFlagIsExplained(String command, String advice) throws Exception {
        assertThat(owner.run(command.split(" ")).expect(2).stderr()).contains(advice);
    }

    @Test
    void pruneSaysWhatItKeptAndDiscardTakesThemAll() throws Exception {
        String large = owner.delegate("head -c 3000000 /dev/zero > large").id();
        String small = owner.delegate("touch small").id();
        String refused = owner.delegate(3, "ask make").id();
        String empty = owner.delegate("true").id();

        assertThat(owner.run("prune").stdout())
                .contains(
                        "Removed 0 tasks.",
                        "Kept 2 tasks (2.9 MiB): with work for you to apply or discard.",
                        large.substring(0, 8) + "  2.9 MiB",
                        "ended less than 30d ago");
        Owner.Printed pruned = owner.expect(0, "prune", "--older-than", "0s");
        assertThat(pruned.each("/removed", "")).containsExactly(empty);
        assertThat(pruned.each("/kept", "/reason"))
                .containsExactly("needs_decision", "unapplied_work", "unapplied_work");
        assertThat(pruned.json().path("kept_bytes").asLong()).isBetween(3_000_000L, 3_100_000L);

        assertThat(owner.expect(2, "discard", large, "ffffffff", small, "--yes")
                        .json()
                        .findValuesAsText("discarded_at"))
                .hasSize(2)
                .doesNotContain("null");
        assertThat(owner.expect(0, "prune", "--older-than", "0s").each("/kept", "/id"))
                .containsExactly(refused);
    }

    private List<String> found(String... flags) throws IOException {
        return owner.expect(
                        0, Stream.concat(Stream.of("tasks"), Stream.of(flags)).toArray(String[]::new))
                .each("", "/id");
    }

    private static List<String> kinds(Machine.Result events) {
        return events.stdout()
                .lines()
                .map(line ->
                        new Machine.Result(0, line, "").json().path("event").asText())
                .toList();
    }
}
