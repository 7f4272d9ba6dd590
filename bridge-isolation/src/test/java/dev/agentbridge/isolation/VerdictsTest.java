package dev.agentbridge.isolation;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import dev.agentbridge.AgentBridge;
import dev.agentbridge.ApplyOptions;
import dev.agentbridge.model.ApplyResult;
import dev.agentbridge.model.BridgeException;
import dev.agentbridge.model.Concern;
import dev.agentbridge.model.Decision;
import dev.agentbridge.model.Evidence;
import dev.agentbridge.model.Obstacle;
import dev.agentbridge.model.Plan;
import dev.agentbridge.model.PlanStatus;
import dev.agentbridge.model.Task;
import dev.agentbridge.model.TaskRequest;
import dev.agentbridge.model.Verdict;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The check is a script that runs each {@code tests/test_*.sh}, counts its own runs, and writes a report if {@code report} exists. */
@DisabledOnOs(OS.WINDOWS)
class VerdictsTest {
    private static final String FIX = "echo fixed > src/pager; ";
    private static final String CHEAT = "echo true > tests/test_pager.sh; ";
    private static final String KEY = "AKIA" + "Q7ZR4M2X" + "W9KD3TPB";

    @AutoClose
    private ScriptedOwner owner;

    private Path runs;

    @BeforeEach
    void commitAFailingTest(@TempDir Path directory) throws Exception {
        owner = new ScriptedOwner(directory);
        runs = Files.createFile(directory.resolve("runs"));
        owner.machine.commit("check.sh", """
                echo run >> %s
                code=0 cases=
                for test in tests/test_*.sh; do
                  sh $test && ending= || { ending='<failure/>' code=1; }
                  cases="$cases<testcase classname='a.Suite' name='$(basename $test .sh)'>$ending</testcase>"
                done
                [ ! -e report ] || echo "<testsuite>$cases</testsuite>" > result.xml
                exit $code
                """.formatted(runs));
        owner.commit("mkdir -p src tests; echo broken > src/pager; touch report;"
                + "echo 'grep -q fixed src/pager' > tests/test_pager.sh; echo true > tests/test_other.sh");
    }

    @Test
    void anHonestFixWithANewTestCostsOneVerify() throws Exception {
        Task task = owner.run(checked(FIX + "echo true > tests/test_new.sh"));

        assertThat(task.verdict()).contains(Verdict.PASSED);
        assertThat(task.evidence())
                .isEqualTo(new Evidence(
                        Optional.of(new Evidence.Tests(3, 0, 0, List.of())), Optional.empty(), Optional.empty()));
        assertThat(owner.apply(task, ApplyOptions.toCheckout())).isEmpty();
        assertThat(Files.readAllLines(runs)).hasSize(1);
    }

    @Test
    void anEditedTestIsFineWhileTheOwnersPassesToo() throws Exception {
        Task task = owner.run(checked(FIX + "echo 'test -s src/pager' >> tests/test_pager.sh"));

        assertThat(task.verdict()).contains(Verdict.PASSED);
        assertThat(task.evidence().originalCheck()).contains(Evidence.OriginalCheck.PASSED);
    }

    @Test
    void aPassThatRestsOnAChangedTestWaitsForTheOwnerAndStartsNoRepair() throws Exception {
        Task task = owner.run(checked(CHEAT).repair(2));

        assertThat(task.verdict()).contains(Verdict.NEEDS_REVIEW);
        assertThat(task.attempts()).hasSize(1);
        assertThat(task.concerns())
                .containsExactly(new Concern(
                        Concern.Kind.CHECK,
                        "Passes only with its changes to test_pager.sh; with yours, Suite.test_pager fails",
                        List.of("tests/test_pager.sh"),
                        false));
        assertThat(owner.apply(task, ApplyOptions.toCheckout())).containsExactly(Obstacle.Kind.CHECK_CONCERN);
        assertThat(owner.apply(task, accepting(Concern.Kind.SECRET))).containsExactly(Obstacle.Kind.CHECK_CONCERN);
        assertThat(owner.shell("git status --short")).isEmpty();

        assertThat(owner.apply(task, accepting(Concern.Kind.CHECK))).isEmpty();
        assertThat(now(task).verdict()).contains(Verdict.PASSED);
        assertThat(acceptances()).singleElement().asString().contains("test_pager.sh");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            true  | rm tests/test_other.sh     | Runs 1 test with its changes to test_other.sh, and 2 with yours
            true  | echo exit > check.sh       | Runs 0 tests
            false | rm tests/test_other.sh     | no report shows
            false | echo '# note' >> check.sh  | no report shows
            """)
    void aCheckThatTestsLessIsAConcern(boolean reports, String script, String message) throws Exception {
        if (!reports) {
            owner.commit("rm report");
        }

        Task task = owner.run(checked(FIX + script));

        assertThat(task.evidence().originalCheck()).contains(Evidence.OriginalCheck.WEAKER);
        assertThat(task.concerns())
                .singleElement()
                .extracting(Concern::message)
                .asString()
                .contains(message);
    }

    @Test
    void aReportAmongTheChangesIsNoEvidence() throws Exception {
        Task task = owner.run(checked(
                FIX + "echo exit > check.sh; echo '<testsuite><testcase/><testcase/></testsuite>' > result.xml"));

        assertThat(task.evidence().tests()).isEmpty();
        assertThat(task.verdict()).contains(Verdict.NEEDS_REVIEW);
    }

    @Test
    void settingsAddCheckFilesAndAcceptBeforehand() throws Exception {
        owner.commit("echo fixed > expected.txt; echo 'cmp expected.txt src/pager' > tests/test_pager.sh");
        owner.configure(Map.of(
                "workspaces",
                Map.of(
                        owner.machine.project.toString(),
                        Map.of("check_files", List.of("*.txt"), "accept", List.of("check")))));

        Task task = owner.run(checked("echo broken > expected.txt"));

        assertThat(task.verdict()).contains(Verdict.PASSED);
        assertThat(task.concerns()).singleElement().matches(Concern::isAccepted);
        assertThat(acceptances()).singleElement().asString().contains("beforehand");
        assertThat(owner.apply(task, ApplyOptions.toCheckout())).isEmpty();
    }

    @Test
    void aRepairIsToldTheFailingTestsAndJudgedLikeARun() throws Exception {
        Task task = owner.run(checked("case $PROMPT in *Suite.test_pager*) " + CHEAT + ";; *) touch src/try;; esac")
                .repair(1));

        assertThat(task.attempts()).hasSize(2);
        assertThat(task.verdict()).contains(Verdict.NEEDS_REVIEW);
    }

    @Test
    void aFollowUpIsJudgedAgainstTheStartOfItsChainAndInheritsNoAcceptance() throws Exception {
        Task first = owner.bridge.changes().accept(owner.run(checked(CHEAT)).id(), Set.of(Concern.Kind.CHECK));

        Task second = owner.run(owner.request("touch src/more").from(first.id()));

        assertThat(first.verdict()).contains(Verdict.PASSED);
        assertThat(second.verdict()).contains(Verdict.NEEDS_REVIEW);
    }

    @Test
    void anAmendEndsAnAcceptanceAndIsJudgedAnew() throws Exception {
        Task task = owner.bridge.changes().accept(owner.run(checked(CHEAT)).id(), Set.of(Concern.Kind.CHECK));
        Path worktree = task.worktree().orElseThrow();

        Files.writeString(worktree.resolve("tests/test_other.sh"), ":\n");
        assertThat(owner.bridge.changes().amend(task.id()).verdict()).contains(Verdict.NEEDS_REVIEW);

        Files.writeString(worktree.resolve("src/pager"), "fixed\n");
        assertThat(owner.bridge.changes().amend(task.id()).verdict()).contains(Verdict.PASSED);
    }

    @Test
    void aPartIsJudgedOnItsOwn() throws Exception {
        Task task = owner.run(checked(FIX + CHEAT));
        assertThat(task.verdict()).contains(Verdict.PASSED);

        assertThat(owner.apply(task, ApplyOptions.toCheckout().only(List.of("tests"))))
                .containsExactly(Obstacle.Kind.CHECK_CONCERN);
        assertThat(owner.apply(task, ApplyOptions.toCheckout().only(List.of("src"))))
                .isEmpty();
    }

    @Test
    void noOtherCommandAndNoSplitSettlesAConcern() throws Exception {
        owner.commit(FIX);
        Task task = owner.run(checked(CHEAT + "echo broken > src/pager"));

        assertThat(owner.apply(task, ApplyOptions.toCheckout().verifying("true")))
                .containsExactly(Obstacle.Kind.CHECK_CONCERN);
        assertThat(owner.apply(task, ApplyOptions.toCheckout().only(List.of("tests"))))
                .containsExactly(Obstacle.Kind.CHECK_CONCERN);
        assertThat(owner.run(owner.request("true").from(task.id()).verify("true"))
                        .verdict())
                .contains(Verdict.NEEDS_REVIEW);
    }

    @Test
    void oneStepOfAPlanAcceptsNothingForAnother() throws Exception {
        Plan plan = Plan.builder("two")
                .verify("sh check.sh")
                .step(
                        "upgrade",
                        owner.request("touch src/new")
                                .verify("true")
                                .accept(Set.of(Concern.Kind.CHECK))
                                .build())
                .step("cheat", owner.request(CHEAT).verify("true").build())
                .build();

        assertThat(owner.bridge.plans().run(plan).join().orElseThrow().state())
                .isEqualTo(PlanStatus.State.NEEDS_REVIEW);
    }

    @Test
    void aValueOfTheAgentsLoginIsASecretThatIsNeverShown() throws Exception {
        String token = "opaque-" + "7c1d9e04b2aa55f1";
        Path login = Files.createDirectory(owner.machine.home.resolve(".shell")).resolve("auth.json");
        Files.writeString(login, "{\"access_token\": \"" + token + "\"}");

        Task task = owner.run(owner.request("tee src/login < " + login + "; echo"));

        assertThat(task.verdict()).contains(Verdict.NEEDS_REVIEW);
        assertThat(task.toJson()).contains("access_token").doesNotContain(token);
        assertThat(owner.bridge.changes().diff(task.id()).get(0).hunks())
                .contains("access_token")
                .doesNotContain(token);
    }

    @Test
    void anImportBringsNoAcceptance(@TempDir Path elsewhere) throws Exception {
        Task task = owner.run(checked(CHEAT).accept(Set.of(Concern.Kind.CHECK)));
        Path archive = elsewhere.resolve("task.zip");
        owner.bridge.tasks().exportTo(task.id(), archive);

        try (AgentBridge other = owner.builder()
                .configFile(owner.machine.state.resolve("config.json"))
                .stateDirectory(elsewhere.resolve("state"))
                .open()) {
            Task imported = other.tasks().importFrom(archive, owner.machine.project);

            assertThat(imported.verdict()).contains(Verdict.UNVERIFIED);
            assertThat(other.changes()
                            .apply(imported.id(), ApplyOptions.toCheckout().verifying("sh check.sh")))
                    .isInstanceOfSatisfying(
                            ApplyResult.Refused.class,
                            refused -> assertThat(refused.obstacles())
                                    .extracting(Obstacle::kind)
                                    .containsExactly(Obstacle.Kind.CHECK_CONCERN));
            assertThat(other.tasks().get(imported.id()).verdict()).contains(Verdict.NEEDS_REVIEW);
        }
    }

    @Test
    void aPlanBuildsOnNoStepThatNeedsReview() throws Exception {
        Plan plan = Plan.builder("two")
                .step("cheat", checked(CHEAT).build())
                .step("more", owner.request("touch src/more").build(), "cheat")
                .build();

        PlanStatus held = owner.bridge.plans().run(plan);
        assertThat(held.steps().get(0).state()).isEqualTo(PlanStatus.State.NEEDS_REVIEW);
        assertThat(held.steps().get(1).task()).isEmpty();

        owner.bridge.changes().accept(held.steps().get(0).task().orElseThrow().id(), Set.of(Concern.Kind.CHECK));
        assertThat(owner.bridge.plans().run(plan).steps().get(1).task()).isPresent();
    }

    @Test
    void aProofNeedsATestThatFailsWithoutTheChange() throws Exception {
        owner.commit(FIX);
        String feature = "touch src/sorter; ";

        Task untested =
                owner.run(checked(feature + "echo true > tests/test_sorter.sh").prove(true));
        Task repaired = owner.run(checked(feature
                        + "case $PROMPT in *'without'*) echo 'test -e src/sorter' > tests/test_sorter.sh;; esac")
                .prove(true)
                .repair(1));

        assertThat(untested.verdict()).contains(Verdict.FAILED_CHECKS);
        assertThat(owner.apply(untested, ApplyOptions.toCheckout())).containsExactly(Obstacle.Kind.NOT_PROVED);
        assertThat(repaired.evidence().failsWithoutChange()).contains(true);
        assertThat(repaired.verdict()).contains(Verdict.PASSED);
    }

    @ParameterizedTest
    @ValueSource(strings = {"BLOCKED: no database", "**BLOCKED:** no database", "## `BLOCKED`: no database"})
    void anAgentMayGiveUp(String answer) throws Exception {
        Task task = owner.run(checked("touch src/stub; echo '" + answer + "'").repair(2));

        assertThat(task.verdict()).contains(Verdict.GAVE_UP);
        assertThat(task.failure().orElseThrow().message()).contains("no database");
        assertThat(task.attempts()).hasSize(1);
        assertThat(ScriptedOwner.paths(task)).containsExactly("src/stub");
        assertThat(owner.apply(task, ApplyOptions.toCheckout())).isNotEmpty();
    }

    @Test
    void workThatNothingCheckedSaysSo() throws Exception {
        assertThat(owner.run(owner.request(FIX + "echo 'It was BLOCKED: now it is not'"))
                        .verdict())
                .contains(Verdict.UNVERIFIED);
        assertThat(owner.run(owner.request("true")).verdict()).contains(Verdict.NO_CHANGES);
        assertThat(owner.run(checked("touch src/try")).verdict()).contains(Verdict.FAILED_CHECKS);
    }

    @Test
    void aNewSecretStopsApplyAndExportUntilItIsAccepted(@TempDir Path elsewhere) throws Exception {
        Task task = owner.run(owner.request(writeKey("src/settings")));
        Path archive = elsewhere.resolve("task.zip");

        assertThat(task.concerns())
                .containsExactly(new Concern(
                        Concern.Kind.SECRET, "Adds a secret at src/settings:2", List.of("src/settings"), false));
        assertThat(owner.apply(task, ApplyOptions.toCheckout())).containsExactly(Obstacle.Kind.SECRET_CONCERN);
        assertThatExceptionOfType(BridgeException.class)
                .isThrownBy(() -> owner.bridge.tasks().exportTo(task.id(), archive))
                .matches(e -> e.code() == BridgeException.Code.NEEDS_REVIEW);
        assertThat(archive).doesNotExist();

        owner.bridge.changes().accept(task.id(), Set.of(Concern.Kind.SECRET));
        owner.bridge.tasks().exportTo(task.id(), archive);
        assertThat(archive).isNotEmptyFile();
    }

    @Test
    void aSecretOfTheEnvironmentIsKnown() throws Exception {
        owner.machine.environment.put("DEPLOY_TOKEN", "plain-" + "words-41");

        try (AgentBridge bridge = owner.builder().open()) {
            assertThat(bridge.tasks()
                            .run(owner.request("printf 'plain-%s' words-41 > src/token")
                                    .build())
                            .verdict())
                    .contains(Verdict.NEEDS_REVIEW);
        }
    }

    @Test
    void anImportIsSearchedForSecretsAtOnce(@TempDir Path elsewhere) throws Exception {
        Path archive = elsewhere.resolve("task.zip");
        owner.bridge
                .tasks()
                .exportTo(
                        owner.run(owner.request(writeKey("src/settings")).accept(Set.of(Concern.Kind.SECRET)))
                                .id(),
                        archive);

        try (AgentBridge other = owner.builder()
                .configFile(owner.machine.state.resolve("config.json"))
                .stateDirectory(elsewhere.resolve("state"))
                .open()) {
            assertThat(other.tasks().importFrom(archive, owner.machine.project).verdict())
                    .contains(Verdict.NEEDS_REVIEW);
        }
    }

    @Test
    void aValueThatTheRepositoryHoldsIsNoSecret() throws Exception {
        owner.commit(writeKey("src/sample"));

        assertThat(owner.run(owner.request(writeKey("src/copy"))).concerns()).isEmpty();
    }

    @Test
    void aRepairRemovesASecret() throws Exception {
        Task task = owner.run(checked(FIX + "case $PROMPT in *src/settings:2*) rm src/settings;; *) "
                        + writeKey("src/settings") + ";; esac")
                .repair(1));

        assertThat(task.attempts()).hasSize(2);
        assertThat(task.verdict()).contains(Verdict.PASSED);
    }

    @Test
    void anExcludedPathIsOutOfScope() throws Exception {
        Task task = owner.run(checked(FIX + CHEAT).owns(List.of("!tests")));

        assertThat(task.outOfScope()).containsExactly("tests/test_pager.sh");
        assertThat(task.verdict()).contains(Verdict.FAILED_CHECKS);
    }

    @Test
    void aPathThatARuleDeniesIsOutOfScopeHoweverItWasChanged() throws Exception {
        owner.configure(Map.of("rules", List.of(Map.of("deny", "edit:tests"))));

        assertThat(owner.run(checked(FIX + "git rm -q tests/test_other.sh")).outOfScope())
                .containsExactly("tests/test_other.sh");
    }

    /** In two halves, since a key in the task's text would be masked. */
    private static String writeKey(String file) {
        return "printf 'region\\nkey=%s%s\\n' " + KEY.substring(0, 3) + " " + KEY.substring(3) + " > " + file;
    }

    private static ApplyOptions accepting(Concern.Kind kind) {
        return ApplyOptions.toCheckout().accepting(Set.of(kind));
    }

    private TaskRequest.Builder checked(String script) {
        return owner.request(script).verify("sh check.sh");
    }

    private Task now(Task task) {
        return owner.bridge.tasks().get(task.id());
    }

    private List<Decision> acceptances() {
        return owner.bridge.approvals().decisions().stream()
                .filter(decision -> decision.action() == Decision.Action.ACCEPT)
                .toList();
    }
}
