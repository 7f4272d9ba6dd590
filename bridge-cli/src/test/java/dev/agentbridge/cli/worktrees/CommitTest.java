package dev.agentbridge.cli.worktrees;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentbridge.testing.NeedsSh;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Applies that end in a commit. */
@NeedsSh
class CommitTest {
    private Owner owner;

    @BeforeEach
    void makeOwner(@TempDir Path directory) throws Exception {
        owner = new Owner(directory);
    }

    @Test
    void exactlyTheAppliedPathsAreCommittedOnTheCurrentBranch() throws Exception {
        owner.commit(
                "echo old > gone; echo old > edited; git config user.name Owner; git config user.email owner@localhost");
        Owner.Printed task = owner.delegate("echo new > a; rm gone; echo more >> README.md; touch scratch");
        owner.shell("git checkout -q -b work; echo mine > staged; git add staged; echo mine >> edited");

        Owner.Printed applied = owner.expect(
                0, "apply", task.id(), "--commit", "--exclude", "scratch", "--message", "Add a\r\n\r\n# With a body");

        assertThat(owner.shell("git show --name-status --format='%an%n%B' work"))
                .isEqualTo("Owner\nAdd a\n\n# With a body\n\n\nM\tREADME.md\nA\ta\nD\tgone\n");
        assertThat(applied.text("/apply/commit"))
                .isEqualTo(owner.shell("git rev-parse HEAD").strip());
        assertThat(owner.shell("git diff-files --name-only")).isEqualTo("edited\n");
        assertThat(owner.status()).containsExactly(" M edited", "A  staged");
    }

    @Test
    void theMessageIsTheFirstTaskWhoseChangesTheCommitHolds() throws Exception {
        Owner.Printed first = owner.delegate("touch a");
        Owner.Printed second = owner.delegate("touch b", "--from", first.id());
        Owner.Printed third = owner.delegate("touch c", "--from", second.id());

        owner.expect(0, "apply", third.id(), "c", "--branch", "named", "--message", "My words");
        owner.expect(0, "apply", third.id(), "--branch", "unnamed");
        Owner.Printed applied = owner.delegate("touch d", "--apply");
        owner.shell("git checkout -q --detach");
        owner.expect(
                0, "apply", owner.delegate("touch e", "--from", applied.id()).id(), "--commit");

        assertThat(owner.shell("for tip in named unnamed HEAD; do git show --name-only --format=%s $tip; done"))
                .isEqualTo("My words\n\nc\ntouch a\n\na\nb\ntouch e\n\ne\n");
    }

    @Test
    void aCommitThatGitCannotMakeLeavesEverythingAsItWas() throws Exception {
        Owner.Printed task = owner.delegate("touch a; echo more >> README.md");
        String head = owner.shell("git rev-parse HEAD");
        Map<String, Integer> exitCodeByFile = Map.of(
                "MERGE_HEAD",
                7,
                "index.lock",
                7,
                owner.shell("git symbolic-ref HEAD").strip() + ".lock",
                1);

        for (Map.Entry<String, Integer> blocker : exitCodeByFile.entrySet()) {
            Path file = Files.writeString(owner.project.resolve(".git").resolve(blocker.getKey()), head);
            owner.expect(blocker.getValue(), "apply", task.id(), "--commit");
            Files.delete(file);
            assertThat(owner.status()).isEmpty();
        }
        owner.expect(0, "apply", task.id(), "--commit", "--check");
        owner.expect(2, "apply", task.id(), "--commit", "--branch", "x");
        owner.expect(2, "apply", task.id(), "--message", "No commit");
        owner.expect(2, "apply", task.id(), "--commit", "--message", " ");

        assertThat(owner.shell("git rev-parse HEAD")).isEqualTo(head);
        owner.expect(0, "apply", task.id(), "--commit");
    }

    @Test
    void aPartWhoseCommitWasMadeIsFinishedByTheNextCommand() throws Exception {
        Owner.Printed task = owner.delegate("touch a b");
        Path bin = Files.createDirectories(owner.machine.root.resolve("bin"));
        String path = owner.machine.environment.get("PATH");
        // Another git takes the index just as the branch moves.
        Files.writeString(
                bin.resolve("git"),
                "#!/bin/sh\ncase \"$*\" in *'agent-bridge: apply'*) touch \"$GIT_DIR/index.lock\";; esac\nPATH='" + path
                        + "' exec git \"$@\"\n");
        assertThat(bin.resolve("git").toFile().setExecutable(true)).isTrue();
        owner.machine.environment.put("PATH", bin + ":" + path);

        assertThat(owner.expect(1, "apply", task.id(), "a", "--commit").text("/error/message"))
                .contains("index.lock");
        Files.delete(owner.project.resolve(".git/index.lock"));

        Owner.Printed rest = owner.expect(0, "show", task.id());
        assertThat(rest.each("/applied_paths", "")).containsExactly("a");
        assertThat(rest.changes()).containsExactly("b");
        assertThat(owner.shell("git show --name-only --format= HEAD; git status --porcelain"))
                .isEqualTo("a\n");
    }

    @Test
    void theMarkdownCountsLines() throws Exception {
        Owner.Printed task = owner.delegate("seq 3 > a; echo new > README.md");

        assertThat(owner.run("show", task.id(), "--markdown").expect(0).stdout())
                .contains("Changes (2): +4 -1", "modified README.md (+1 -1)", "added a (+3 -0)");
    }
}
