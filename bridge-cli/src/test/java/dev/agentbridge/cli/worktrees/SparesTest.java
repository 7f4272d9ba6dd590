package dev.agentbridge.cli.worktrees;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

/** Tasks in a repository that is large enough for its worktrees to be reused. */
@EnabledOnOs(OS.LINUX)
class SparesTest {
    private static final String IDENTITY = "stat -c '%i %z' many/1";

    private Owner owner;
    private Path stock;

    @BeforeEach
    void setUp(@TempDir Path directory) throws Exception {
        assumeTrue(!Files.getFileStore(directory).type().equals("tmpfs"), "spares are not kept on tmpfs");
        owner = new Owner(directory);
        stock = owner.machine.state.resolve("spares");
        owner.commit("mkdir many src; (cd many; touch $(seq 1000)); echo one > src/a; echo '*.o' > .gitignore");
    }

    @Test
    void aDiscardedTaskAndAVerifyLeaveSparesThatCarryNothingOverUntilAPrune() throws Exception {
        owner.configure(Map.of("setup", List.of("echo set up >> many/2")));
        Owner.Printed first =
                owner.delegate("echo two > src/a; touch src/left.o; " + IDENTITY, "--verify", "touch src/built.o");
        owner.expect(0, "discard", first.id(), "--yes");
        assertThat(stock.toFile().list()).hasSize(2);
        assertThat(owner.shell("git for-each-ref refs/agent-bridge; git worktree list"))
                .hasLineCount(1);

        Owner.Printed second = owner.delegate(
                "ls src; cat src/a many/2; echo three > src/a",
                "--verify",
                "test $(ls src) = a && grep three src/a && " + IDENTITY + " > ~/identity",
                "--apply");

        assertThat(second.text("/response")).isEqualTo("a\none\nset up");
        assertThat(owner.machine.home.resolve("identity")).hasContent(first.text("/response"));
        assertThat(owner.status()).containsExactly(" M src/a");

        owner.expect(0, "prune");
        assertThat(stock.toFile().list()).allMatch(name -> name.startsWith(".trash-"));
    }

    @Test
    void aSettingTurnsThemOff() throws Exception {
        owner.configure(Map.of("limits", Map.of("spare_worktrees", 0)));

        owner.delegate("echo two > src/a", "--verify", "true", "--apply");

        assertThat(stock).doesNotExist();
    }

    @Test
    void anEditAfterTheFreezeThatKeptAFilesSizeAndTimeKeepsTheWorktreeOutOfTheStock() throws Exception {
        Owner.Printed task = owner.delegate("echo two > src/a");
        Path file = task.worktree().resolve("src/a");
        FileTime modified = Files.getLastModifiedTime(file);
        Files.setLastModifiedTime(Files.writeString(file, "own\n"), modified);

        assertThat(owner.expect(0, "apply", task.id()).warnings())
                .singleElement()
                .asString()
                .contains("src/a", "is kept");

        assertThat(file).hasContent("own");
        assertThat(stock).doesNotExist();
    }
}
