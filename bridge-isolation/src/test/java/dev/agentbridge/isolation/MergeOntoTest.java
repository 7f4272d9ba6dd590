package dev.agentbridge.isolation;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentbridge.Rerun;
import dev.agentbridge.isolation.ScriptedOwner.Ending;
import dev.agentbridge.model.Task;
import dev.agentbridge.model.TaskRequest;
import dev.agentbridge.testing.NeedsSh;
import java.nio.file.Path;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Follow-ups made with {@link TaskRequest#onto}. */
@NeedsSh
class MergeOntoTest {
    /** Keeps both sides, and the heading's underline in the second line. */
    private static final String RESOLVE = "awk 'NR == 2 || !/^[<=>]/' a > x; mv x a";

    private ScriptedOwner owner;

    @BeforeEach
    void makeOwner(@TempDir Path directory) throws Exception {
        owner = new ScriptedOwner(directory);
    }

    @AfterEach
    void closeBridge() {
        owner.close();
    }

    private Task conflictingTask() throws Exception {
        owner.commit("printf 'Title\\n=======\\nclass A {\\n}\\n' > a");
        Task task = owner.runWell("printf 'Title\\n=======\\nclass A {\\ntwo\\n}\\n' > a; touch b");
        owner.commit("printf 'Title\\n=======\\nclass A {\\none\\n}\\n' > a; touch c");
        return task;
    }

    @Test
    void everyKindOfConflictIsMarkedOrNamed() throws Exception {
        owner.commit("echo old > deleted; echo old > edited; printf '\\0old' > binary; printf 'a\\r\\nold' > crlf");
        Task task = owner.runWell(
                "echo task > added; rm deleted; echo task > edited; printf '\\0task' > binary; printf 'a\\r\\ntask' > crlf; touch folder");
        owner.commit(
                "echo mine > added; echo mine > deleted; rm edited; printf '\\0mine' > binary; printf 'a\\r\\nmine' > crlf; mkdir folder; touch folder/x");

        Task merged = owner.run(
                Ending.HELD_BY_CHECKS,
                owner.request(ScriptedOwner.savingPrompt("true"))
                        .from(task.id())
                        .onto("HEAD"));

        assertThat(merged.conflicts()).containsExactly("added", "crlf", "deleted", "edited");
        assertThat(owner.prompt(0)).contains("| added\n| binary\n| crlf\n| deleted\n| edited\n| folder/x\n");
        assertThat(merged.warnings()).singleElement().asString().contains("cannot be marked", "binary", "folder/x");
        assertThat(merged.worktree().orElseThrow().resolve("deleted"))
                .content()
                .isEqualTo("<<<<<<< the newer commit\nmine\n=======\n>>>>>>> the earlier task\n");
        assertThat(merged.worktree().orElseThrow().resolve("crlf"))
                .content()
                .isEqualTo("a\r\n<<<<<<< the newer commit\r\nmine\r\n=======\r\ntask\r\n>>>>>>> the earlier task\r\n");
    }

    @Test
    void aRerunMergesOntoTheSameCommitAndAContinuedOneKeepsTheResolution() throws Exception {
        Task task = conflictingTask();
        String script = "if grep -q '^<' a; then echo resolving; " + RESOLVE + "; fi; ls; ask 'touch d'";
        Task first = owner.run(
                Ending.NEEDS_APPROVAL, owner.request(script).from(task.id()).onto("HEAD"));
        Task second = owner.run(
                Ending.NEEDS_APPROVAL, owner.request(script).from(task.id()).onto("HEAD"));
        owner.commit("touch later");

        assertThat(owner.approve(Ending.WELL, first.id(), Rerun.withDefaults())
                        .response()
                        .orElseThrow())
                .contains("resolving")
                .doesNotContain("later");
        assertThat(owner.applyWell(owner.approve(
                                Ending.WELL, second.id(), Rerun.withDefaults().continuing()))
                        .response()
                        .orElseThrow())
                .doesNotContain("resolving");
    }
}
