package dev.agentbridge.cli.worktrees;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentbridge.AgentBridge;
import dev.agentbridge.spi.IsolationProvider;
import dev.agentbridge.testing.Machine;
import dev.agentbridge.testing.NeedsSh;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The commands {@code diff}, {@code apply} and {@code discard}. */
@NeedsSh
class ReviewTest {
    private Owner owner;

    @BeforeEach
    void makeOwner(@TempDir Path directory) throws Exception {
        owner = new Owner(directory);
    }

    @Test
    void aDiffShowsHunksOrCountsForTheNamedPaths() throws Exception {
        String id = owner.delegate("echo more >> README.md; mkdir src; seq 3 > src/a")
                .id();

        assertThat(owner.run("diff", id, "*.md").expect(0).stdout().lines())
                .containsExactly("=== README.md (modified)", "@@ -1 +1,2 @@", " A project.", "+more");
        assertThat(owner.run("diff", id, "--stat").expect(0).stdout())
                .containsPattern("\\+3 +-0 +src/a")
                .containsPattern("\\+4 +-0 +in 2 files");
        assertThat(owner.run("diff", id, "src", "--patch").expect(0).stdout())
                .contains("+++ b/src/a")
                .doesNotContain("README");
        owner.run("diff", id, "../home").expect(2);
    }

    @Test
    void aDiffIsSafeForATerminalAndMaskedWhileThePatchIsExact() throws Exception {
        owner.machine.environment.put("SHELL_AGENT_API_KEY", "dummy-key-for-a-test");
        String id = owner.delegate(
                        "printf '\\033[2J\\rx\\342\\200\\256 %s\\n' $SHELL_AGENT_API_KEY > \"$(printf 'a\\033[1m')\"",
                        "--accept", "secret")
                .id();

        assertThat(owner.run("diff", id).expect(0).stdout())
                .contains("\\x1b[2J")
                .doesNotContain("\u001b", "\r", "\u202e", "dummy-key");
        assertThat(owner.run("diff", id, "--stat").expect(0).stdout()).contains("a\\x1b[1m");
        assertThat(owner.run("diff", id, "--patch").expect(0).stdout())
                .contains("+\u001b[2J\rx\u202e dummy-key-for-a-test\n");
    }

    @Test
    void aCheckChangesNothingAndAnApplyHappensOnce() throws Exception {
        Owner.Printed task = owner.delegate("echo a > a");

        assertThat(owner.expect(0, "apply", task.id(), "--check").text("/apply/outcome"))
                .isEqualTo("would_apply");
        assertThat(owner.status()).isEmpty();
        assertThat(task.worktree()).isDirectory();

        owner.apply(task);
        assertThat(owner.status()).containsExactly("?? a");
        assertThat(task.worktree()).doesNotExist();
        assertThat(owner.shell("git worktree list").lines()).hasSize(1);
        assertThat(owner.run("diff", task.id()).expect(0).stdout()).contains("+a");
        assertThat(owner.refusalOf(task)).containsExactly("already_applied");
    }

    @Test
    void aRefusalNamesEveryPathAndCanBeCured() throws Exception {
        Owner.Printed task = owner.delegate("echo agent > first; echo agent > second");
        owner.shell("echo owner > first; echo owner > second");

        assertThat(owner.run("apply", task.id()).expect(7).stdout()).contains("uncommitted", "first", "second");

        owner.shell("rm first second");
        owner.apply(task);
    }

    @ParameterizedTest
    @ValueSource(strings = {"apply_files", "apply_bytes"})
    void aConfiguredLimitIsNamed(String limit) throws Exception {
        owner.configure(Map.of("limits", Map.of(limit, 1)));

        Owner.Printed task = owner.delegate(7, "echo a > a; echo b > b", "--apply");

        assertThat(task.text("/apply/obstacles/0/message")).contains("limits." + limit);
        assertThat(owner.status()).isEmpty();
    }

    @Test
    void discardCanBeRepeatedFollowsNoLinkAndLeavesNoTraceInGit() throws Exception {
        // Objects that nothing refers to are git's to collect, and an empty lock file says nothing of any task.
        String traces =
                "git for-each-ref; git worktree list; find .git -path .git/objects -prune -o ! -name 'agent-bridge-*.lock' -print | sort";
        String before = owner.shell(traces);
        Owner.Printed task = owner.delegate(
                "touch a; ln -s '" + owner.project + "' link; mkdir -p locked/in; chmod 500 locked",
                "--verify",
                "true");

        owner.expect(2, "discard", task.id());
        assertThat(task.worktree()).isDirectory();
        owner.expect(0, "discard", task.id(), "--yes");
        owner.expect(0, "discard", task.id(), "--yes");

        assertThat(task.worktree().getParent()).isEmptyDirectory();
        assertThat(owner.shell(traces)).isEqualTo(before);
        assertThat(owner.project.resolve("README.md")).exists();
        assertThat(owner.refusalOf(task)).containsExactly("discarded");
        assertThat(owner.expect(2, "diff", task.id()).text("/error/message")).contains("discarded");
    }

    @Test
    void discardAsksBeforeItDestroysWorkThatCouldNotBeFrozen() throws Exception {
        owner.commit(
                "echo 'b filter=broken' > .gitattributes; git config filter.broken.clean false; git config filter.broken.required true");
        Owner.Printed task = owner.delegate(1, "echo work > b");
        assertThat(task.changes()).isEmpty();

        assertThat(owner.expect(2, "discard", task.id()).text("/error/message")).contains("--yes");

        assertThat(task.worktree().resolve("b")).hasContent("work");
    }

    @Test
    void aTaskIsPrintedEvenWhenGitFailsToApplyIt() throws Exception {
        owner.commit(
                "echo 'b filter=broken' > .gitattributes; git config filter.broken.clean cat; git config filter.broken.smudge false; git config filter.broken.required true");

        Owner.Printed task = owner.delegate(1, "echo work > b", "--apply");

        assertThat(task.text("/status")).isEqualTo("completed");
        assertThat(task.text("/apply/outcome")).isEqualTo("failed");
        assertThat(task.text("/apply/error/message")).contains("broken");
        owner.shell("git config filter.broken.smudge cat");
        owner.apply(task);
        assertThat(owner.project.resolve("b")).hasContent("work");
    }

    @Test
    void aSecondIsolationProviderIsNeverChosenByChance() throws Exception {
        Files.writeString(
                owner.providers.resolve("META-INF/services/" + IsolationProvider.class.getName()),
                OtherIsolation.class.getName());

        assertThat(owner.expect(2, "tasks").text("/error/message"))
                .contains("GitIsolation", "OtherIsolation", "give one to the builder");
    }

    @Test
    void afterAKillMidwayTheNextCommandRollsBack() throws Exception {
        // The kill races the writing, so an apply that got to its end is undone and made again.
        for (int attempt = 0; attempt < 10; attempt++) {
            Owner.Printed task =
                    owner.delegate("echo new > README.md; mkdir many; touch first z; cd many; seq 600 | xargs touch");

            Machine.Result ended = owner.machine
                    .start(
                            Path.of(System.getProperty("java.home"), "bin", "java")
                                    .toString(),
                            List.of(
                                    "-XX:TieredStopAtLevel=1",
                                    "-cp",
                                    System.getProperty("java.class.path"),
                                    DyingApply.class.getName(),
                                    task.id()))
                    .await();

            assertThat(ended.exitCode()).as(ended.stderr()).isIn(0, DyingApply.KILLED);
            if (!Files.exists(owner.project.resolve("z"))) {
                assertThat(owner.status()).contains(" M README.md", "?? first");
                assertThat(owner.expect(0, "show", task.id())
                                .json()
                                .get("applied_at")
                                .isNull())
                        .isTrue();
                assertThat(owner.status()).isEmpty();
                assertThat(owner.run("decisions").stdout()).contains("rolled back");
                owner.apply(task);
                assertThat(owner.status()).hasSize(603);
                return;
            }
            owner.run("tasks").expect(0);
            owner.shell("git reset -q --hard; git clean -qfd");
        }
        throw new AssertionError("no apply was killed midway");
    }

    /** Applies a task, and dies without any clean-up as soon as the first new file is in the checkout. */
    static final class DyingApply {
        static final int KILLED = 9;

        private DyingApply() {}

        public static void main(String[] arguments) {
            Thread killer = new Thread(() -> {
                while (!Files.exists(Path.of("first"))) {
                    LockSupport.parkNanos(100_000);
                }
                Runtime.getRuntime().halt(KILLED);
            });
            killer.setDaemon(true);
            killer.start();
            try (AgentBridge bridge =
                    AgentBridge.builder().adapter(new ScriptAdapter()).open()) {
                bridge.changes().apply(arguments[0]);
            }
        }
    }
}
