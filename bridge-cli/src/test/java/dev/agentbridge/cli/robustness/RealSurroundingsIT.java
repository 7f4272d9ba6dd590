package dev.agentbridge.cli.robustness;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentbridge.cli.CliMachine;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What needs more than git and a JDK to try: git-crypt, and a small file system in a mount namespace of its own. */
@Tag("faults")
class RealSurroundingsIT {
    private static final String FILL = "cat /dev/zero > \"$AGENT_BRIDGE_HOME/filler\" 2>/dev/null || true";

    @AutoClose
    private final Rig rig;

    RealSurroundingsIT(@TempDir Path directory) throws Exception {
        rig = new Rig(directory);
    }

    @Test
    void aRepositoryThatGitCryptEncryptsWorks() throws Exception {
        rig.machine.git("crypt", "init");
        rig.machine.commit(".gitattributes", "secret filter=git-crypt diff=git-crypt\n");
        rig.machine.commit("secret", "first\n");

        rig.machine
                .run(
                        "delegate",
                        "--apply",
                        "--verify",
                        "grep -qx second secre* && touch secre* && git diff --quiet",
                        Rig.script(
                                "shell grep -qx first secret && echo second >> secret && git add secret && touch added"))
                .expect(0);

        assertThat(rig.machine.project.resolve("secret")).hasContent("first\nsecond");
        assertThat(rig.machine.project.resolve("added")).exists();
    }

    @Test
    void aTaskCanBeDiscardedFromAFullDisk() throws Exception {
        String printed = onASmallDisk(
                "\"$0\" delegate \"$1\" >&2; " + FILL + "; \"$0\" discard --yes $(ls \"$AGENT_BRIDGE_HOME/worktrees\")",
                "shell head -c 300000 /dev/zero > large");

        assertThat(printed).startsWith("Discarded");
        assertThat(rig.machine.git("for-each-ref", "refs/agent-bridge")).isEmpty();
    }

    @Test
    void aTaskThatFilledTheDiskItselfCanBeDiscarded() throws Exception {
        String printed = onASmallDisk(
                "! \"$0\" delegate \"$1\" >&2; \"$0\" discard --yes $(ls \"$AGENT_BRIDGE_HOME/worktrees\")",
                "shell cat /dev/zero > large");

        assertThat(printed).startsWith("Discarded");
        assertThat(rig.machine.git("worktree", "list")).hasLineCount(1);
    }

    @Test
    void workIsKeptThroughADiskThatWasFullForAWhile() throws Exception {
        String printed = onASmallDisk(
                "! \"$0\" delegate \"$1\" >&2; rm \"$AGENT_BRIDGE_HOME/filler\"; \"$0\" diff $(ls \"$AGENT_BRIDGE_HOME/worktrees\")",
                "shell echo work > a; " + FILL);

        assertThat(printed).contains("+work");
    }

    @Test
    void anApprovalThatIsTooLargeToStoreLeavesNoRule() throws Exception {
        String id = rig.run(Rig.script("need " + Rig.COMMAND)).id();

        rig.machine
                .start(
                        "prlimit",
                        List.of("--fsize=1500", CliMachine.launcher().toString(), "approve", id, "--remember", "--yes"))
                .await()
                .expect(1);

        assertThat(rig.task(id).needsDecision()).isTrue();
        assertThat(rig.bridge.rules().all()).isEmpty();
    }

    /** Runs a script whose state directory has 2 MiB. In it, {@code $0} is the command and {@code $1} the task. */
    private String onASmallDisk(String script, String step) throws Exception {
        String mount =
                "cp \"$AGENT_BRIDGE_HOME/config.json\" \"$HOME\"; mount -t tmpfs -o size=2m none \"$AGENT_BRIDGE_HOME\"; cp \"$HOME/config.json\" \"$AGENT_BRIDGE_HOME\"; ";
        return rig.machine
                .start(
                        "unshare",
                        List.of(
                                "--map-root-user",
                                "--mount",
                                "/bin/sh",
                                "-ec",
                                mount + script,
                                CliMachine.launcher().toString(),
                                Rig.script(step)))
                .await()
                .expect(0)
                .stdout();
    }
}
