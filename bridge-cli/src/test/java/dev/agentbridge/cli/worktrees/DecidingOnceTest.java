package dev.agentbridge.cli.worktrees;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentbridge.testing.NeedsSh;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The commands that make one answer last, or cover several tasks. */
@NeedsSh
class DecidingOnceTest {
    private Owner owner;

    @BeforeEach
    void prepare(@TempDir Path directory) throws Exception {
        owner = new Owner(directory);
    }

    @Test
    void rulesAreAddedCheckedAndRemoved() throws Exception {
        owner.configure(Map.of("rules", List.of(Map.of("allow", "command:git *"))));
        owner.expect(0, "rules", "add", "--deny", "command:git push *", "--reason", "By hand.");
        owner.expect(0, "rules", "add", "--everywhere", "host:repo.example.org");

        assertThat(owner.run("rules").stdout())
                .contains("config.json, line 1", "added by the owner", "By hand.", "everywhere");
        assertThat(owner.run("rules", "check", "command:git push -f").expect(0).stdout())
                .startsWith("Denied")
                .contains("By hand.");
        assertThat(owner.expect(0, "rules", "check", "command:git log; touch x").text("/explanation"))
                .isEqualTo("no rule allows command:touch x");
        assertThat(owner.run("rules", "remove", "command:git *").expect(2).stderr())
                .contains("never rewrites");
        assertThat(owner.run("rules", "remove", "host:repo.example.org")
                        .expect(2)
                        .stderr())
                .contains("--everywhere");
        owner.expect(0, "rules", "remove", "command:git push *");
        assertThat(owner.expect(0, "rules", "check", "command:git push").text("/outcome"))
                .isEqualTo("allow");
        assertThat(owner.expect(0, "decisions").each("", "/action")).containsExactly("remember", "remember", "forget");
    }

    @Test
    void equalRefusalsAreOneQuestionAndAppliedTasksStandApart() throws Exception {
        String applied = owner.delegate(3, "touch a; ask true").id();
        owner.expect(0, "apply", applied);
        String first = owner.delegate(3, "ask true; echo one").id();
        String other = owner.delegate(3, "ask pwd").id();
        String second = owner.delegate(3, "ask true; echo two").id();

        assertThat(owner.run("approvals").stdout())
                .containsSubsequence(
                        "approve " + second.substring(0, 8) + " " + first.substring(0, 8),
                        "command: pwd",
                        "Applied already",
                        applied.substring(0, 8));

        Owner.Printed reruns = owner.expect(2, "approve", first, "nothing", second, "--yes", "--remember");
        assertThat(reruns.json().findValuesAsText("response")).containsExactly("one", "two");
        assertThat(reruns.text("/1/error/code")).isEqualTo("unknown_task");
        assertThat(owner.expect(0, "rules").each("", "/allow")).containsExactly("command:true");

        assertThat(owner.expect(0, "dismiss", other, applied, "--reason", "Not needed.", "--yes")
                        .each("", "/approval/state"))
                .containsExactly("dismissed", "dismissed");
        assertThat(owner.run("decisions").stdout()).contains("Not needed.");
    }
}
