package dev.agentbridge;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentbridge.model.Approval;
import dev.agentbridge.model.BridgeException;
import dev.agentbridge.model.Decision;
import dev.agentbridge.model.HeldRequest;
import dev.agentbridge.model.Proposal;
import dev.agentbridge.model.Rule;
import dev.agentbridge.model.StandingRule;
import dev.agentbridge.model.Task;
import dev.agentbridge.testing.Polling;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A decision and its rule are stored together or not at all. */
class StoringRulesTest {
    @AutoClose
    private final Bench bench = new Bench();

    private final Path project = bench.directory("project/.git").getParent();
    private final AtomicBoolean full = new AtomicBoolean();
    private final AgentBridge bridge = bench.open(builder -> builder.store(files -> new FailingStore(files, full)));

    @ParameterizedTest
    @ValueSource(strings = {"approve", "allow", "add", "remove", "init"})
    void aDecisionThatCannotBeStoredChangesNoRule(String action) throws Throwable {
        ThrowingCallable decision = prepare(action, bridge.rules().add(project, Rule.deny("command:rm *")));
        Path file = bench.state.resolve("remembered.json");
        List<StandingRule> before = bridge.rules().all();
        String text = Files.readString(file);

        full.set(true);
        Bench.refusal(BridgeException.Code.STORAGE, decision);
        full.set(false);

        assertThat(bench.open().rules().all()).isEqualTo(before);
        assertThat(file).hasContent(text);
        assertThat(bridge.approvals().decisions()).hasSize(1);

        decision.call();

        assertThat(bridge.rules().all()).isNotEqualTo(before);
    }

    @Test
    @EnabledOnOs(OS.LINUX)
    void aDecisionThatTheJournalCompletesBringsItsRule() throws Exception {
        String id = approveWhileTheLogIsFull();

        assertThat(bench.open().rules().all())
                .extracting(StandingRule::rule)
                .containsExactly(Rule.allow("command:make"));
        assertThat(bridge.tasks().get(id).approval().map(Approval::state)).contains(Approval.State.RERUN);
        assertThat(bridge.approvals().decisions())
                .extracting(Decision::action)
                .containsExactly(Decision.Action.APPROVE, Decision.Action.REMEMBER);
    }

    @Test
    @EnabledOnOs(OS.LINUX)
    void anInterruptedChangeOverwritesNoLaterEdit() throws Exception {
        approveWhileTheLogIsFull();
        String edit = "{\"rules\": [{\"deny\": \"command:rm *\"}]}";
        Path file = Files.writeString(bench.state.resolve("remembered.json"), edit);
        Files.setLastModifiedTime(file, FileTime.from(Instant.now().plusSeconds(60)));

        assertThat(Bench.refusal(
                        BridgeException.Code.STORAGE, () -> bridge.rules().all()))
                .contains("remembered.json.next");
        assertThat(file).hasContent(edit);
    }

    private String approveWhileTheLogIsFull() throws Exception {
        Task task = bridge.tasks().run(bench.request("need make"));
        Path log = Files.createSymbolicLink(bench.state.resolve("decisions.jsonl"), Path.of("/dev/full"));
        Bench.refusal(
                BridgeException.Code.STORAGE,
                () -> bridge.approvals().submit(task.id(), Rerun.withDefaults().remembering()));
        Files.delete(log);
        return task.id();
    }

    private ThrowingCallable prepare(String action, StandingRule present) throws Exception {
        return switch (action) {
            case "approve" -> {
                String id = bridge.tasks().run(bench.request("need make")).id();
                yield () -> bridge.approvals().submit(id, Rerun.withDefaults().remembering());
            }
            case "allow" -> {
                // Another bridge runs the task, so that only the answer meets the full disk.
                String id = bench.open()
                        .tasks()
                        .submit(bench.steps("hold make", "done")
                                .waitForApproval(Bench.PATIENCE)
                                .build())
                        .id();
                HeldRequest held = Polling.eventually(
                        "the request", () -> bridge.tasks().get(id).approval().flatMap(Approval::request));
                yield () -> bridge.approvals().allow(id, held.id(), HeldRequest.Scope.ALWAYS);
            }
            case "add" -> () -> bridge.rules().addEverywhere(Rule.allow("command:make"));
            case "remove" -> () -> bridge.rules().remove(present);
            default -> {
                Proposal proposal = bridge.rules().propose(project);
                yield () -> bridge.rules().accept(proposal);
            }
        };
    }
}
