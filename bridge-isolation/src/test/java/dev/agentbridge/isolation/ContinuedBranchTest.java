package dev.agentbridge.isolation;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentbridge.ApplyOptions;
import dev.agentbridge.model.Obstacle;
import dev.agentbridge.model.Task;
import java.nio.file.Path;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Applying to a branch that an earlier task of the chain made. */
class ContinuedBranchTest {
    private static final ApplyOptions TO_BRANCH = ApplyOptions.toBranch("work");

    private ScriptedOwner owner;
    private Task first;

    @BeforeEach
    void applyTheFirst(@TempDir Path directory) throws Exception {
        owner = new ScriptedOwner(directory);
        first = owner.applyWell(owner.runWell("seq 9 > a.txt; touch gone.txt").id(), TO_BRANCH);
    }

    @AfterEach
    void close() {
        owner.close();
    }

    @Test
    void aFollowUpAddsOneCommitAfterAPersons() throws Exception {
        onBranch("sed -i.old s/9/nine/ a.txt; rm a.txt.old");
        String script = "sed -i.old s/1/one/ a.txt; rm a.txt.old gone.txt";

        owner.applyWell(owner.runWell(owner.request(script).from(first.id())).id(), TO_BRANCH);

        assertThat(owner.shell("git log --format=%s main..work").lines())
                .containsExactly(script, "change", "seq 9 > a.txt; touch gone.txt");
        assertThat(owner.shell("git show work:a.txt")).startsWith("one").endsWith("nine\n");
        assertThat(owner.shell("git ls-tree --name-only work").lines()).containsExactly("README.md", "a.txt");
    }

    @Test
    void theVerifyCommandJudgesTheBranchWithThePersonsCommits() throws Exception {
        onBranch("touch theirs.flag");
        Task second = owner.runWell(
                owner.request("echo more >> a.txt").from(first.id()).verify("! ls *.flag"));

        assertThat(owner.refusalOf(second.id(), TO_BRANCH)).containsExactly(Obstacle.Kind.VERIFY_FAILED);
    }

    @Test
    void aBranchThatIsCheckedOutOrAnotherChainsIsLeftAlone() throws Exception {
        assertThat(owner.refusalOf(owner.runWell("touch b.txt").id(), TO_BRANCH))
                .containsExactly(Obstacle.Kind.BRANCH);

        Task second = owner.runWell(owner.request("touch b.txt").from(first.id()));
        owner.shell("git checkout -q work");
        assertThat(owner.refusalOf(second.id(), TO_BRANCH)).containsExactly(Obstacle.Kind.BRANCH);
    }

    private void onBranch(String script) throws Exception {
        owner.shell("git checkout -q work");
        owner.commit(script);
        owner.shell("git checkout -q main");
    }
}
