package dev.agentbridge.cli.bench;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentbridge.AgentBridge;
import dev.agentbridge.cli.CliMachine;
import dev.agentbridge.model.ApplyResult;
import dev.agentbridge.model.Task;
import dev.agentbridge.model.TaskRequest;
import java.nio.file.Path;
import java.util.List;

/** An apply whose every file has to be merged with a newer commit, beside the same apply with nothing to merge. */
final class ManyMerges implements Row {
    private static final int FILES = 500;
    private static final String COMMIT =
            "; git add -A; git -c user.name=Owner -c user.email=owner@localhost commit -q --allow-empty -m Change";

    /** Makes each of the owner's edits a new one, so that git has none of the merged files yet. */
    private int edits;

    @Override
    public List<Figure> measure(Path scratch) throws Exception {
        CliMachine machine = new CliMachine(scratch);
        shell(
                machine,
                "for file in $(seq " + FILES + "); do seq -f \"Line %g of file $file.\" 100 >$file.txt; done" + COMMIT
                        + "; git tag start");
        StandIn.install(machine, "for file in *.txt; do echo 'By the agent.' >>$file; done");
        try (AgentBridge bridge = machine.bridge().open()) {
            double[] millis = new Rounds(3, 11)
                    .medians(
                            () -> apply(machine, bridge, "sed -i '1s/Line/Row " + ++edits + "/' *.txt"),
                            () -> apply(machine, bridge, "true"));
            return List.of(Figure.atMost(2, "A three-way apply of 500 files", millis[0], "no merge", millis[1]));
        }
    }

    private static double apply(CliMachine machine, AgentBridge bridge, String ownersEdit) throws Exception {
        Task task = bridge.tasks()
                .run(TaskRequest.builder("Change them")
                        .workspace(machine.project)
                        .build());
        shell(machine, ownersEdit + COMMIT);
        double millis = Rounds.timed(
                () -> bridge.changes().apply(task.id()),
                result -> assertThat(result).isInstanceOf(ApplyResult.Applied.class));
        assertThat(machine.git("diff", "--shortstat")).isEqualTo(" 500 files changed, 500 insertions(+)\n");
        machine.git("reset", "-q", "--hard", "start");
        return millis;
    }

    private static void shell(CliMachine machine, String script) throws Exception {
        machine.start("sh", List.of("-ec", script)).await().expect(0);
    }
}
