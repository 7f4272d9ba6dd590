package dev.agentbridge.cli.bench;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentbridge.cli.CliMachine;
import java.nio.file.Path;
import java.util.List;

/** A new process that refuses to apply a task with ten times as many files as the limit allows. */
final class LargeRefusal implements Row {
    private static final double CEILING = 2000;

    @Override
    public List<Figure> measure(Path scratch) throws Exception {
        CliMachine machine = new CliMachine(scratch);
        StandIn.install(
                machine,
                "for folder in $(seq 1000); do mkdir $folder; for file in $(seq 100); do echo $folder $file >$folder/$file; done; done");
        String id = machine.run("delegate", "Make them", "--json")
                .expect(0)
                .json()
                .path("id")
                .asText();
        String frozen = machine.git("for-each-ref", "--format=%(objectname)", "refs/agent-bridge")
                .strip();
        Tools.run("sync");
        double[] millis = new Rounds(1, 5)
                .medians(
                        () -> Rounds.timed(
                                () -> machine.run("apply", id),
                                run -> assertThat(run.expect(7).stdout()).contains("100000 files changed")),
                        () -> Rounds.timed(
                                () -> machine.git("diff-tree", "-r", "HEAD", frozen),
                                listed -> assertThat(listed.lines().count()).isEqualTo(100_000)));
        return List.of(new Figure(
                "Cold `apply` that refuses 100,000 files",
                Figure.millis(millis[0]),
                "`git diff-tree`: " + Figure.millis(millis[1]),
                Figure.times(millis[0] / millis[1]),
                "under " + Figure.millis(CEILING),
                Figure.verdict(millis[0] < CEILING)));
    }
}
