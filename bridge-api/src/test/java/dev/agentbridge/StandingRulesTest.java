package dev.agentbridge;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentbridge.internal.json.Json;
import dev.agentbridge.model.Approval;
import dev.agentbridge.model.BridgeException;
import dev.agentbridge.model.Decision;
import dev.agentbridge.model.Grant;
import dev.agentbridge.model.HeldRequest;
import dev.agentbridge.model.Refusal;
import dev.agentbridge.model.Rule;
import dev.agentbridge.model.StandingRule;
import dev.agentbridge.model.Task;
import dev.agentbridge.model.TaskRequest;
import dev.agentbridge.testing.Polling;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Rules answer a running agent, and the owner's answers become rules. */
class StandingRulesTest {
    @AutoClose
    private final Bench bench = new Bench();

    private final Path project = bench.directory("project/.git").getParent();

    @Test
    void rulesAnswerWithNobodyWaitingAndOnlyTheRestIsQueued() throws Exception {
        bench.configure(
                "{'rules': [{'allow': 'command:git *'}, {'deny': 'command:git push *', 'reason': 'I push by hand.'}]}");
        AgentBridge bridge = bench.open();

        Task decided = bridge.tasks().run(bench.request("hold git status", "hold git push", "done"));
        Task open = bridge.tasks().run(bench.request("hold make", "hold git unconfined", "done"));

        assertThat(bridge.tasks().log(decided.id(), TaskManager.Log.STDOUT))
                .contains("git status was allowed", "I push by hand.");
        assertThat(decided.refusals()).singleElement().hasToString("command git push (denied by a rule)");
        assertThat(decided.needsDecision()).isFalse();

        assertThat(open.refusals()).extracting(Refusal::target).containsExactly("make", "git unconfined");
        assertThat(open.needsDecision()).isTrue();
        assertThat(bridge.approvals().decisions())
                .extracting(line -> Json.name(line.action()) + " " + line.by().orElseThrow() + " "
                        + line.rule().orElseThrow())
                .containsExactly("allow RULE allow command:git *", "decline RULE deny command:git push *");
    }

    @Test
    void theHandlerGetsTheParsedPartsOfWhatNoRuleAnswers() throws Exception {
        List<Object> seen = new CopyOnWriteArrayList<>();
        AgentBridge bridge =
                bench.open(builder -> builder.rule(Rule.allow("command:ls")).approvalHandler((task, request) -> {
                    seen.add(request.command().orElseThrow().parts());
                    return ApprovalHandler.Answer.ALLOW;
                }));

        bridge.tasks().run(live("hold ls", "hold ls | wc -l"));

        assertThat(seen).containsExactly(List.of(List.of("ls"), List.of("wc", "-l")));
        assertThat(bridge.approvals().decisions())
                .extracting(line -> line.by().orElseThrow())
                .containsExactly(Decision.By.RULE, Decision.By.HANDLER);
    }

    @Test
    void aYesLastsAsLongAsItsScopeAndANoCarriesItsReason() throws Exception {
        AgentBridge bridge = bench.open();
        String id = bridge.tasks()
                .submit(live(
                        "hold make > f",
                        "hold make > f",
                        "hold a 'b c' | d",
                        "hold d 2>&1",
                        "hold edit:" + project + "/src/A",
                        "hold rm *"))
                .id();

        HeldRequest redirecting = waiting(bridge, id, "make");
        assertThat(redirecting.scopes()).containsExactly(HeldRequest.Scope.ONCE, HeldRequest.Scope.RUN);
        Bench.refusal(
                BridgeException.Code.GRANT_REFUSED,
                () -> bridge.approvals().allow(id, redirecting.id(), HeldRequest.Scope.ALWAYS));
        bridge.approvals().allow(id, redirecting.id(), HeldRequest.Scope.RUN);
        bridge.approvals().allow(id, waiting(bridge, id, "a 'b").id(), HeldRequest.Scope.ALWAYS);
        bridge.approvals().allow(id, waiting(bridge, id, "src/A").id(), HeldRequest.Scope.ALWAYS);
        HeldRequest wildcard = waiting(bridge, id, "rm");
        assertThat(wildcard.rulesToRemember()).isEmpty();
        bridge.approvals().decline(id, wildcard.id(), "Keep the files.");
        bridge.tasks().await(id, Bench.PATIENCE);

        assertThat(bridge.tasks().log(id, TaskManager.Log.STDOUT)).contains("Their reason: Keep the files.");
        assertThat(bridge.rules().list(project))
                .extracting(listed -> listed.rule().toString())
                .containsExactly("allow command:a 'b c'", "allow command:d", "allow edit:src/A");
        assertThat(bridge.rules().list(bench.home)).isEmpty();
        assertThat(bridge.tasks()
                        .run(request("hold d", "hold make > f").build())
                        .refusals())
                .extracting(Refusal::target)
                .containsExactly("make > f");
        assertThat(bench.state.resolve("config.json")).doesNotExist();
    }

    @Test
    void anApprovalIsRememberedWholeOrNotAtAll() throws Exception {
        AgentBridge bridge = bench.open();
        Task task = bridge.tasks().run(request("hold make").build());

        for (Grant unfit : List.of(new Grant("alpha", ""), Grant.directory(bench.directory("out")))) {
            Bench.refusal(
                    BridgeException.Code.GRANT_REFUSED,
                    () -> bridge.approvals()
                            .submit(
                                    task.id(),
                                    Rerun.with(Grant.command("make"), unfit).remembering()));
        }
        assertThat(bridge.rules().all()).isEmpty();
        Task rerun = bridge.approvals()
                .approve(task.id(), Rerun.withDefaults().remembering().waitingForApproval(Duration.ofMinutes(1)));

        assertThat(rerun.refusals()).isEmpty();
        assertThat(rerun.request().waitForApproval()).contains(Duration.ofMinutes(1));
        assertThat(bridge.rules().all())
                .singleElement()
                .extracting(StandingRule::source)
                .asString()
                .contains(task.id());
    }

    @Test
    void aLiteralAssignmentIsRememberedWithItsCommand() throws Exception {
        AgentBridge bridge = bench.open();
        String command = "CI=1 NAME='a b' EMPTY='' sh check.sh";
        Task task = bridge.tasks().run(request("hold " + command).build());

        bridge.approvals().approve(task.id(), Rerun.withDefaults().remembering());

        assertThat(bridge.rules().all())
                .extracting(StandingRule::rule)
                .containsExactly(Rule.allow("command:" + command));
        assertThat(bridge.tasks()
                        .run(request("hold " + command, "hold sh check.sh").build())
                        .refusals())
                .extracting(Refusal::target)
                .containsExactly("sh check.sh");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "cat gen.py | python3",
                "cat gen.py | CI=1 python3",
                "find . | xargs rm",
                "git stash push",
                "rm *"
            })
    void whatWouldOpenMoreOrNothingIsNotRemembered(String command) throws Exception {
        AgentBridge bridge = bench.open(builder -> builder.rule(Rule.deny("command:git push *")));
        Task task = bridge.tasks().run(request("hold " + command).build());

        assertThat(Bench.refusal(
                        BridgeException.Code.GRANT_REFUSED,
                        () -> bridge.approvals()
                                .submit(task.id(), Rerun.withDefaults().remembering())))
                .contains("cannot be remembered");
    }

    @Test
    void noGrantBeatsADenyThatCameLater() throws Exception {
        AgentBridge bridge = bench.open();
        Task task = bridge.tasks().run(request("need make").build());
        bridge.rules().addEverywhere(Rule.deny("command:make *"));

        assertThat(Bench.refusal(
                        BridgeException.Code.GRANT_REFUSED,
                        () -> bridge.approvals().submit(task.id(), Rerun.withDefaults())))
                .contains("deny command:make *");
    }

    @Test
    void noAllowOpensTheRulesThemselvesOrARepositorysHooks() throws Exception {
        AgentBridge bridge = bench.open(
                builder -> builder.rule(Rule.allow("edit:" + bench.root)).rule(Rule.allow("read:" + bench.root)));
        List<String> closed = List.of(
                "edit:" + bench.state + "/remembered.json",
                "read:" + bench.state + "/tasks",
                "edit:" + project + "/.git/config");

        Task task = bridge.tasks()
                .run(request(Stream.concat(closed.stream(), Stream.of("edit:" + project + "/A"))
                                .map(need -> "hold " + need)
                                .toArray(String[]::new))
                        .build());

        assertThat(task.refusals())
                .extracting(refusal -> refusal.action() + ":" + refusal.target())
                .isEqualTo(closed);
    }

    @Test
    void aRuleThatTheAgentCannotHonourIsNamed() throws Exception {
        Task task = bench.open(builder -> builder.rule(Rule.deny("tool:unheard")))
                .tasks()
                .run(bench.request("done"));

        assertThat(task.warnings()).containsExactly("alpha cannot honour these rules: deny tool:unheard");
    }

    @Test
    void rulesThatAreAddedAtOnceAreAllKept() {
        List<AgentBridge> bridges = List.of(bench.open(), bench.open());

        IntStream.range(0, 20)
                .parallel()
                .forEach(i -> bridges.get(i % 2).rules().add(project, Rule.allow("command:tool" + i)));

        assertThat(bench.open().rules().list(project)).hasSize(20);
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            quoteCharacter = '`',
            value = {"{\"rules\": [{\"deny\": | INVALID_CONFIG", "{\"format\": 99} | NEWER_FORMAT"})
    void noTaskRunsWithoutTheRememberedRules(String content, BridgeException.Code code) throws Exception {
        Path file = Files.writeString(bench.state.resolve("remembered.json"), content);
        AgentBridge bridge = bench.open();

        assertThat(Bench.refusal(code, () -> bridge.tasks().submit(bench.request("done"))))
                .contains("remembered.json");
        Bench.refusal(code, () -> bridge.rules().add(project, Rule.allow("command:ls")));
        assertThat(file).hasContent(content);
    }

    private TaskRequest.Builder request(String... steps) {
        return bench.steps(Stream.concat(Stream.of(steps), Stream.of("done")).toArray(String[]::new))
                .workspace(project);
    }

    private TaskRequest live(String... steps) {
        return request(steps).waitForApproval(Bench.PATIENCE).build();
    }

    private static HeldRequest waiting(AgentBridge bridge, String id, String part) throws Exception {
        return Polling.eventually(
                "a request about " + part,
                () -> bridge.tasks()
                        .get(id)
                        .approval()
                        .flatMap(Approval::request)
                        .filter(held -> held.detail().contains(part)));
    }

    @Test
    @EnabledOnOs(OS.WINDOWS)
    void noCommandAllowMatchesAShellThatRulesCannotRead() throws Exception {
        AgentBridge bridge = bench.open();
        bridge.rules().addEverywhere(Rule.allow("command:make *"));
        bridge.rules().addEverywhere(Rule.deny("command:git push *"));

        Task task = bridge.tasks()
                .run(bench.steps("hold make test", "hold GIT.exe push", "answer Done.")
                        .agent("beta")
                        .build());

        assertThat(task.refusals())
                .extracting(Refusal::reason)
                .containsExactlyInAnyOrder(Refusal.Reason.NEEDS_APPROVAL, Refusal.Reason.DENIED_BY_RULE);
        assertThat(task.warnings())
                .anyMatch(warning -> warning.contains("cannot honour") && warning.contains("command:make *"));
    }
}
