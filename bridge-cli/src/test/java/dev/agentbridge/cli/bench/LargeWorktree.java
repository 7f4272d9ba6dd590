package dev.agentbridge.cli.bench;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentbridge.AgentBridge;
import dev.agentbridge.cli.CliMachine;
import dev.agentbridge.model.ApplyResult;
import dev.agentbridge.model.Task;
import dev.agentbridge.model.TaskRequest;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** A task's whole way through a worktree of a large repository, beside the same steps in plain git. */
final class LargeWorktree implements Row {
    private static final int FOLDERS = 500;
    private static final int FILES_IN_A_FOLDER = 100;
    private static final int CHANGED = 100;
    private static final String EDIT =
            "for file in module-[0-9]/File?0.java module-[0-9]/File0.java; do echo '// changed' >>\"$file\"; done";
    private static final String BY_HAND = """
            git worktree add -q --detach "$1"
            (cd "$1" && %s && git add -A && git diff --cached --binary) >"$1.patch"
            git apply "$1.patch"
            """.formatted(EDIT);

    @Override
    public List<Figure> measure(Path scratch) throws Exception {
        CliMachine small = repository(scratch.resolve("small"), 10);
        try (AgentBridge bridge = small.bridge().open()) {
            new Rounds(0, 5)
                    .medians(() -> throughBridge(small, bridge, null), () -> throughBridge(small, bridge, "true"));
        }
        CliMachine large = repository(scratch.resolve("large"), FOLDERS);
        try (AgentBridge bridge = large.bridge().open()) {
            double[] millis = new Rounds(1, 5)
                    .medians(
                            () -> byHand(large),
                            () -> throughBridge(large, bridge, null),
                            () -> throughBridge(large, bridge, "true"));
            String baseline = "git by hand";
            return List.of(
                    Figure.atMost(1.25, "Create, freeze and apply 100 files of 50,000", millis[1], baseline, millis[0]),
                    Figure.beside("The same with `--verify true`", millis[2], baseline, millis[0]),
                    removal(large, bridge));
        }
    }

    private static double throughBridge(CliMachine machine, AgentBridge bridge, String verify) throws Exception {
        double millis = Rounds.timed(
                () -> bridge.changes().apply(edit(machine, bridge, verify).id()),
                result -> assertThat(result).isInstanceOf(ApplyResult.Applied.class));
        checkAndUndo(machine);
        return millis;
    }

    private static double byHand(CliMachine machine) throws Exception {
        String worktree = Files.createTempDirectory(machine.root, "worktree").toString();
        double millis = Rounds.timed(
                () -> machine.start("sh", List.of("-ec", BY_HAND, "sh", worktree))
                        .await(),
                run -> run.expect(0));
        checkAndUndo(machine);
        return millis;
    }

    /** One sample of each, since the two are far apart and each needs a worktree made. */
    private static Figure removal(CliMachine machine, AgentBridge bridge) throws Exception {
        Task task = edit(machine, bridge, null);
        Path worktree = machine.root.resolve("removed");
        machine.git("worktree", "add", "-q", "--detach", worktree.toString());
        settle();
        double byHand = Rounds.timed(
                () -> machine.git("worktree", "remove", "--force", worktree.toString()),
                said -> assertThat(worktree).doesNotExist());
        double discard = Rounds.timed(
                () -> bridge.changes().discard(task.id()),
                discarded -> assertThat(task.worktree().orElseThrow()).doesNotExist());
        settle();
        return Figure.beside("Discard a worktree of 50,000 files", discard, "`git worktree remove`", byHand);
    }

    private static Task edit(CliMachine machine, AgentBridge bridge, String verify) throws InterruptedException {
        return bridge.tasks()
                .run(TaskRequest.builder("Change some files")
                        .workspace(machine.project)
                        .verify(verify)
                        .build());
    }

    private static void checkAndUndo(CliMachine machine) throws Exception {
        assertThat(machine.git("diff", "--name-only").lines()).hasSize(CHANGED);
        machine.git("checkout", "-q", "--", ".");
        settle();
    }

    /** Waits for the bridge's background removal and for the disk, so that neither slows the next contender. */
    private static void settle() throws Exception {
        ProcessHandle.current()
                .descendants()
                .filter(child -> child.info().command().orElse("").endsWith("/rm"))
                .forEach(rm -> rm.onExit().join());
        Tools.run("sync");
    }

    /** Files of 2 KB, each different, in one pack. */
    private static CliMachine repository(Path directory, int folders) throws Exception {
        CliMachine machine = new CliMachine(directory);
        StandIn.install(machine, EDIT);
        Path stream = machine.root.resolve("import");
        try (Writer out = Files.newBufferedWriter(stream)) {
            out.write(
                    "commit refs/heads/main\ncommitter Owner <owner@localhost> 0 +0000\ndata 0\nfrom refs/heads/main^0\n");
            for (int file = 0; file < folders * FILES_IN_A_FOLDER; file++) {
                String content = "// One line of the source file number %010d.\n"
                        .formatted(file)
                        .repeat(40);
                out.write("M 100644 inline module-%d/File%d.java\ndata %d\n%s\n"
                        .formatted(file / FILES_IN_A_FOLDER, file % FILES_IN_A_FOLDER, content.length(), content));
            }
        }
        machine.start("sh", List.of("-ec", "git fast-import --quiet <../import; git reset -q --hard"))
                .await()
                .expect(0);
        settle();
        return machine;
    }
}
