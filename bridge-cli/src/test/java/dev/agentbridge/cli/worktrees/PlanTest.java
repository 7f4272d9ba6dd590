package dev.agentbridge.cli.worktrees;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentbridge.testing.NeedsSh;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@NeedsSh
class PlanTest {
    private static final String DIAMOND = """
        {"name": "export", "steps": [
          {"id": "model", "task": "echo model >> ~/runs; seq 9 > report; echo Made the heron.", "owns": ["report"]},
          {"id": "csv", "task": "echo csv >> ~/runs; %s", "after": ["model"]},
          {"id": "json", "task": "echo json >> ~/runs; %s", "after": ["model"], "agent": "other"},
          {"id": "docs", "task": "echo docs >> ~/runs; %s", "after": ["csv", "json"], "owns": ["docs"]}]}
        """;
    private static final String CSV = "perl -pi -e s/^1/csv/ report; echo Wrote commas.";
    private static final String JSON = "perl -pi -e s/^9/json/ report; touch json";
    private static final String DOCS = "mkdir docs; cp report docs; printenv PROMPT > ~/prompt";

    private Owner owner;
    private Path file;

    @BeforeEach
    void setUp(@TempDir Path directory) throws Exception {
        owner = new Owner(directory);
        file = owner.machine.root.resolve("plan.json");
    }

    @Test
    void eachStepStartsFromTheMergedWorkBeforeItAndTheWholeIsAppliedOnce() throws Exception {
        write(DIAMOND.formatted(CSV, JSON, DOCS));
        assertThat(states(plan(0, "--dry-run"))).containsOnly("pending");
        assertThat(owner.expect(0, "tasks").json()).isEmpty();

        Owner.Printed done = plan(0, "--apply");

        assertThat(done.text("/name")).isEqualTo("export");
        assertThat(done.each("/steps", "/task/labels/step")).isEqualTo(done.each("/steps", "/id"));
        assertThat(done.each("/steps", "/task/applied_at")).doesNotContain("null");
        assertThat(owner.project.resolve("docs/report"))
                .hasContent("csv\n2\n3\n4\n5\n6\n7\n8\njson\n")
                .hasSameTextualContentAs(owner.project.resolve("report"));
        assertThat(owner.machine.home.resolve("prompt"))
                .content()
                .contains("| Wrote commas.", "| Made the heron.", "| json (added)")
                .doesNotContain("export");
        assertThat(owner.shell("git worktree list")).hasLineCount(1);
        assertThat(owner.run("plan", file.toString(), "--apply").expect(0).stdout())
                .contains("done and applied");
        assertThat(runs()).containsExactlyInAnyOrder("model", "csv", "json", "docs");
    }

    @Test
    void aRefusedStepStopsOnlyWhatDependsOnItUntilItIsApproved() throws Exception {
        write(DIAMOND.formatted("ask true; " + CSV, JSON, DOCS));

        Owner.Printed refused = plan(3, "--apply");

        assertThat(states(refused)).containsExactly("done", "needs_approval", "done", "blocked");
        assertThat(states(plan(0, "--dry-run"))).isEqualTo(states(refused));
        assertThat(owner.run("plan", file.toString()).expect(3).stdout()).contains("Step csv:", "agent-bridge approve");
        assertThat(owner.status()).isEmpty();

        owner.expect(0, "approve", refused.text("/steps/1/task/id"), "--grant", "command:true", "--yes");

        assertThat(states(plan(0, "--apply"))).containsOnly("done");
        assertThat(runs()).containsExactlyInAnyOrder("model", "csv", "json", "csv", "docs");
    }

    @Test
    void severalLastStepsAreMergedAndVerifiedTogetherWithNoAgent() throws Exception {
        String plan = """
        {"name": "two", "verify": "test $(ls | wc -l) -le %d", "steps": [
          {"id": "a", "task": "echo a >> ~/runs; touch a", "owns": ["a"]},
          {"id": "b", "task": "echo b >> ~/runs; touch b", "owns": ["b"]}]}""";
        write(plan.formatted(2));
        Owner.Printed failed = plan(7, "--apply");
        assertThat(states(failed)).containsOnly("done");
        assertThat(failed.text("/join/task/verify/passed")).isEqualTo("false");
        assertThat(owner.status()).isEmpty();
        assertThat(runs()).hasSize(2);

        write(plan.formatted(3));

        assertThat(plan(0, "--apply").each("/result/changes", "/path")).containsExactly("a", "b");
        assertThat(owner.status()).containsExactly("?? a", "?? b");
    }

    @Test
    void aStepThatStopsThePlanGivesItItsExitCode() throws Exception {
        write(DIAMOND.formatted("exit 1", JSON, DOCS));
        assertThat(states(plan(1))).containsExactly("done", "failed", "done", "blocked");

        write(DIAMOND.formatted("echo @fail QUOTA; exit", JSON, DOCS));
        assertThat(states(plan(5))).containsExactly("done", "failed", "done", "blocked");
    }

    @Test
    void everyMistakeIsReportedAtOnceWithItsLine() throws Exception {
        write("""
        {"name": "p",
         "sandbox": false,
         "steps": [
          {"id": "a", "task": "x", "after": ["b"]},
          {"id": "b", "task": "x", "after": ["a"], "agent": "shel"},
          {"id": "c", "task": "x", "after": ["bb"], "repair": "2"},
          {"id": "c", "tsak": "x"},
          {"id": "d", "task": "x", "grant": "command:make", "isolation": "none"}]}
        """);

        assertThat(plan(2).text("/error/message"))
                .contains(
                        "line 2: step \"a\": a plan cannot turn the sandbox off",
                        "line 4: step \"a\": it is in a cycle, a after b after a",
                        "line 5: step \"b\": there is no agent \"shel\"",
                        "line 6: step \"c\": there is no step \"bb\"; the nearest is \"b\"",
                        "line 6: steps.2.repair must be a whole number",
                        "line 7: step \"c\": another step has this id",
                        "line 7: steps.3.tsak is not a known key; the nearest is \"task\"",
                        "line 7: step \"c\": the task is empty",
                        "line 8: steps.4.grant is not for a plan, which grants nothing",
                        "line 8: step \"d\": a step needs a worktree");
        assertThat(owner.expect(0, "tasks").json()).isEmpty();
    }

    private void write(String plan) throws IOException {
        Files.writeString(file, plan);
    }

    private Owner.Printed plan(int exitCode, String... options) throws IOException {
        return owner.expect(
                exitCode,
                Stream.concat(Stream.of("plan", file.toString()), Stream.of(options))
                        .toArray(String[]::new));
    }

    private static List<String> states(Owner.Printed plan) {
        return plan.each("/steps", "/state");
    }

    /** The steps whose agents have run since the last call. */
    private List<String> runs() throws IOException {
        Path ledger = owner.machine.home.resolve("runs");
        List<String> steps = Files.readAllLines(ledger);
        Files.writeString(ledger, "");
        return steps;
    }
}
