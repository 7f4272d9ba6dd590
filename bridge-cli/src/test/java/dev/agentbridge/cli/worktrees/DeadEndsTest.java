package dev.agentbridge.cli.worktrees;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentbridge.testing.NeedsSh;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Repositories and state that are not as the task left them. */
@NeedsSh
class DeadEndsTest {
    private Owner owner;

    @BeforeEach
    void makeOwner(@TempDir Path directory) throws Exception {
        owner = new Owner(directory);
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "{", "{\"format\":1}"})
    void aTaskWithDamagedNotesCanBeDiscardedWithoutATrace(String damage) throws Exception {
        Owner.Printed task = owner.delegate("touch a");
        Files.writeString(owner.machine.state.resolve("isolation/" + task.id() + "/notes.json"), damage);

        assertThat(owner.run("diff", task.id()).expect(1).stderr()).contains("notes.json", "discard");
        owner.expect(0, "discard", task.id(), "--yes");

        assertThat(task.worktree()).doesNotExist();
        assertThat(owner.shell("git for-each-ref refs/agent-bridge; git worktree list"))
                .hasLineCount(1);
    }
}
