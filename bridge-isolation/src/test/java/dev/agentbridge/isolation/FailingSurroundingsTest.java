package dev.agentbridge.isolation;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.agentbridge.ApplyOptions;
import dev.agentbridge.model.ApplyResult;
import dev.agentbridge.model.BridgeException;
import dev.agentbridge.model.Obstacle;
import dev.agentbridge.testing.NeedsSh;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Streams that fail, files that git cannot read, and locks that stay taken. */
@NeedsSh
class FailingSurroundingsTest {
    @TempDir
    private Path directory;

    @ParameterizedTest
    @ValueSource(ints = {1, 1_000_000})
    void aPatchThatCannotBeWrittenIsAnError(int lines) throws IOException {
        Project project = new Project(directory).startWith("");
        project.agent("seq " + lines + " > a");
        WorktreeApplier applier = project.applier().freeze();
        OutputStream closed = OutputStream.nullOutputStream();
        closed.close();

        for (OutputStream out :
                List.of(closed, new BufferedOutputStream(closed), new PrintStream(closed, false, UTF_8))) {
            assertThatThrownBy(() -> applier.writePatch(out))
                    .isInstanceOfSatisfying(
                            BridgeException.class, e -> assertThat(e.code()).isEqualTo(BridgeException.Code.STORAGE));
        }
    }

    @Test
    void aNamedPipeThatGitWouldWaitOnIsRefusedAndLeftAlone() throws IOException {
        Project project = new Project(directory).startWith("");
        project.agent("mkdir docs; mkfifo docs/.gitignore; touch docs/a");

        assertThatThrownBy(project.applier()::freeze)
                .isInstanceOf(BridgeException.class)
                .hasMessageContaining("docs/.gitignore");
        assertThat(project.worktree.resolve("docs/.gitignore")).exists();
    }

    @Test
    void aFileTooLargeToMergeNamesTheLimitAndIsNoConflict() throws IOException {
        Project project = new Project(directory).startWith("seq 2500000 > large");
        project.agent("echo last >> large");
        project.ownerCommits("{ echo first; cat large; } > new; mv new large");

        ApplyResult result = project.applier().freeze().check(ApplyOptions.toCheckout());

        assertThat(Project.reasons(result)).isEqualTo(Map.of(Obstacle.Kind.LIMIT, List.of("large")));
        assertThat(result.toString()).contains("16 MiB");
    }
}
