package dev.agentbridge.isolation.apply;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.agentbridge.ApplyOptions;
import dev.agentbridge.isolation.Project;
import dev.agentbridge.isolation.WorktreeApplier;
import dev.agentbridge.model.BridgeException;
import dev.agentbridge.model.Obstacle;
import dev.agentbridge.testing.NeedsSh;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@NeedsSh
class RollbackTest {
    private static final int KILLED = 9;

    @TempDir
    Path directory;

    @Test
    void aWriteThatFailsMidwayIsRolledBack() throws IOException {
        Project project = new Project(directory)
                .startWith(
                        "mkdir folder z; for f in changed deleted file folder/x mode z/last; do echo old > $f; done; chmod 600 changed");
        project.agent(
                "rm -r deleted file folder; mkdir -p file new/deep; chmod +x mode; for f in changed file/x folder new/deep/x z/last; do echo new > $f; done");
        // Unlike a read-only folder, this stops root too.
        project.owner("mkdir -p z/" + ApplyJournal.DRAFT + "/in-the-way");
        Map<String, String> before = project.state();

        assertThatThrownBy(project.applier().freeze()::apply)
                .isInstanceOf(BridgeException.class)
                .hasMessageContaining("apply the changes");

        assertThat(project.state()).isEqualTo(before);
        project.owner("rm -r z/" + ApplyJournal.DRAFT);
        project.apply();
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {"{\"format\": 99} | NEWER_FORMAT", "{\"form | DAMAGED_RECORD"})
    void aPlanThatIsNotUnderstoodIsLeftWithTheOldFiles(String plan, BridgeException.Code code) throws IOException {
        Project project = new Project(directory).startWith("echo old > a");
        project.agent("echo new > a");
        Path journal = Files.createDirectories(project.checkout.resolve(".git/agent-bridge-apply"));
        Files.writeString(journal.resolve("plan.json"), plan);
        Path onlyCopy = Files.writeString(journal.resolve("old"), "the owner's");

        assertThatThrownBy(project.applier().freeze()::apply)
                .isInstanceOfSatisfying(
                        BridgeException.class, e -> assertThat(e.code()).isEqualTo(code))
                .hasMessageContaining(journal.toString());

        assertThat(onlyCopy).hasContent("the owner's");
        assertThat(project.read("a")).isEqualTo("old\n");
    }

    @Test
    void aFailingFilterChangesNothing() throws IOException {
        Project project =
                new Project(directory).startWith("echo 'b filter=broken' > .gitattributes; echo old > a; echo old > b");
        project.agent(
                "echo new > a; echo new > b; git config filter.broken.clean cat; git config filter.broken.smudge false; git config filter.broken.required true");
        Map<String, String> before = project.state();

        assertThatThrownBy(project.applier().freeze()::apply)
                .isInstanceOf(BridgeException.class)
                .hasMessageContaining("broken");

        assertThat(project.state()).isEqualTo(before);
    }

    @Test
    void afterAKillTheNextCallRollsBackAndKeepsWhatTheOwnerWroteSince() throws Exception {
        // The kill races the writing, so a run that got to its end is made again.
        for (int attempt = 0; attempt < 10; attempt++) {
            Project project = new Project(directory.resolve("attempt-" + attempt))
                    .startWith("echo old > a; echo old > b; echo old > deleted; echo old > z");
            project.agent(
                    "rm deleted; mkdir c many; for f in a b c/first z; do echo new > $f; done; cd many; seq 600 | xargs touch");
            Map<String, String> expected = project.state();

            int exitCode = new ProcessBuilder(
                            Path.of(System.getProperty("java.home"), "bin", "java")
                                    .toString(),
                            "-XX:TieredStopAtLevel=1",
                            "-cp",
                            System.getProperty("java.class.path"),
                            DyingApplier.class.getName(),
                            project.root.toString())
                    .redirectErrorStream(true)
                    .redirectOutput(project.root.resolve("output").toFile())
                    .start()
                    .waitFor();

            assertThat(exitCode)
                    .as(Files.readString(project.root.resolve("output")))
                    .isIn(0, KILLED);
            if (project.read("z").equals("old\n")) {
                assertThat(project.read("a")).isEqualTo("new\n");
                project.owner("echo owner > b");
                expected.put("b", project.state().getOrDefault("b", ""));

                assertThat(Project.reasons(project.applier().freeze().check(ApplyOptions.toCheckout())))
                        .isEqualTo(Map.of(Obstacle.Kind.UNCOMMITTED, List.of("b")));
                assertThat(project.state()).isEqualTo(expected);
                return;
            }
        }
        throw new AssertionError("no apply was killed midway");
    }

    /** Applies, and dies without any clean-up as soon as the first new file is in the checkout. */
    static final class DyingApplier {
        private DyingApplier() {}

        public static void main(String[] arguments) throws IOException {
            Project project = new Project(Path.of(arguments[0]));
            WorktreeApplier applier = WorktreeApplier.builder(project.checkout, project.worktree, "HEAD")
                    .environment(project.environment)
                    .freeze();
            Thread killer = new Thread(() -> {
                while (!Files.exists(project.checkout.resolve("c/first"))) {
                    LockSupport.parkNanos(100_000);
                }
                Runtime.getRuntime().halt(KILLED);
            });
            killer.setDaemon(true);
            killer.start();
            applier.apply();
        }
    }
}
