package dev.agentbridge.cli.worktrees;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentbridge.testing.NeedsSh;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Follow-ups made with {@code --onto}. */
@NeedsSh
class MergeOntoTest {
    /** Keeps both sides, and the heading's underline in the second line. */
    private static final String RESOLVE = "awk 'NR == 2 || !/^[<=>]/' a > x; mv x a";

    private Owner owner;

    @BeforeEach
    void makeOwner(@TempDir Path directory) throws Exception {
        owner = new Owner(directory);
    }

    private Owner.Printed conflictingTask() throws Exception {
        owner.commit("printf 'Title\\n=======\\nclass A {\\n}\\n' > a");
        Owner.Printed task = owner.delegate("printf 'Title\\n=======\\nclass A {\\ntwo\\n}\\n' > a; touch b");
        owner.commit("printf 'Title\\n=======\\nclass A {\\none\\n}\\n' > a; touch c");
        return task;
    }

    @Test
    void aConflictNamesTheCommandThatResolvesIt() throws Exception {
        Owner.Printed task = conflictingTask();
        String command = "agent-bridge delegate --from " + task.id().substring(0, 8) + " --onto HEAD";
        assertThat(owner.run("apply", task.id()).expect(7).stdout()).contains(command);
        assertThat(owner.expect(7, "apply", task.id()).text("/apply/obstacles/0/message"))
                .contains(command);

        Owner.Printed merged = owner.delegate(
                Owner.savingPrompt("cat a; " + RESOLVE), "--from", task.id(), "--onto", "HEAD", "--apply");

        assertThat(merged.text("/response"))
                .contains("{\n<<<<<<< the newer commit\none\n=======\ntwo\n>>>>>>> the earlier task\n}");
        assertThat(owner.prompt(0)).containsSubsequence("# Conflicts", "\n| a\n\n");
        assertThat(merged.changes()).containsExactly("a", "b");
        assertThat(merged.text("/request/onto"))
                .isEqualTo(owner.shell("git rev-parse HEAD").strip());
        assertThat(owner.shell("cat a c")).isEqualTo("Title\n=======\nclass A {\none\ntwo\n}\n");
        assertThat(owner.refusalOf(task)).containsExactly("already_applied");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "true",
                "grep -v '^[<>]' a > x; mv x a",
                "grep -v '^[<=]' a > x; mv x a",
                "mv a moved",
                "sed 's/^/  /' a > x; mv x a"
            })
    void aResultThatStillHoldsMarkersIsNotApplied(String script) throws Exception {
        Owner.Printed merged =
                owner.delegate(7, script, "--from", conflictingTask().id(), "--onto", "HEAD", "--apply");

        assertThat(merged.each("/conflicts", "")).containsExactly(script.contains("moved") ? "moved" : "a");
        assertThat(owner.refusalOf(merged)).containsExactly("conflict");
    }

    @Test
    void markersStayKnownToAFollowUpARepairAnAmendAndAnImport(@TempDir Path elsewhere) throws Exception {
        Owner.Printed merged =
                owner.delegate(7, "true", "--from", conflictingTask().id(), "--onto", "HEAD");
        Owner other = new Owner(elsewhere);
        other.replaceProject("git clone -q '" + owner.project + "' project");
        owner.expect(
                0,
                "export",
                merged.id(),
                "--output",
                elsewhere.resolve("task.zip").toString());

        assertThat(other.refusalOf(
                        other.expect(0, "import", elsewhere.resolve("task.zip").toString())))
                .containsExactly("conflict");
        assertThat(owner.delegate(7, "true", "--from", merged.id(), "--onto", "HEAD")
                        .each("/conflicts", ""))
                .containsExactly("a");
        Owner.Printed repaired = owner.delegate(
                Owner.savingPrompt("test $ROUND = 0 || { " + RESOLVE + "; }"), "--from", merged.id(), "--repair", "1");
        assertThat(repaired.json().get("attempts")).hasSize(2);
        assertThat(owner.prompt(1)).containsSubsequence("# Conflicts", "| a", "still hold markers");

        owner.shell("cd '" + merged.worktree() + "'; " + RESOLVE);
        assertThat(owner.expect(0, "amend", merged.id()).each("/conflicts", "")).isEmpty();
    }

    @Test
    void aCommitThatIsNotThereIsRefusedBeforeAnyTaskIsMade() throws Exception {
        Owner.Printed task = owner.delegate("touch a");

        for (String name : List.of("nowhere", "--all", "HEAD@{7}", "^HEAD", "HEAD:README.md")) {
            assertThat(owner.expect(2, "delegate", "--from", task.id(), "--onto=" + name)
                            .text("/error/message"))
                    .contains("is no commit");
        }
        assertThat(owner.expect(2, "delegate", "--onto", "HEAD").text("/error/message"))
                .contains("--from");
        assertThat(owner.expect(0, "tasks").json()).hasSize(1);
    }
}
