package dev.agentbridge;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.agentbridge.model.AgentStatus;
import dev.agentbridge.model.Failure;
import dev.agentbridge.model.Grant;
import dev.agentbridge.model.GrantOption;
import dev.agentbridge.model.Refusal;
import dev.agentbridge.model.Task;
import java.io.IOException;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class PoolsTest {
    private static final Instant NOON = Instant.parse("2026-01-01T12:00:00Z");

    @AutoClose
    private final Bench bench = new Bench();

    @BeforeEach
    void configurePools() throws IOException {
        bench.configure(
                "{'default_agent': 'both', 'agents': {'missing': {'type': 'beta', 'executable': '/no/such/agent'}}, 'pools': {'both': ['alpha', 'beta'], 'gap': ['missing', 'alpha', 'beta'], 'dead-end': ['alpha', 'missing']}}");
    }

    @Test
    void aSpentMemberIsPassedOverByEveryBridgeForFifteenMinutes() throws Exception {
        Task task = at(0).tasks().run(bench.request("usage 10", "alpha> fail QUOTA", "answer Done."));

        assertThat(task.agent()).isEqualTo("beta");
        assertThat(causes(task)).containsExactly("alpha QUOTA", "beta none");
        assertThat(task.usage().totalTokens()).isEqualTo(20);
        assertThat(at(14).tasks().run(bench.request("answer Done.")).agent()).isEqualTo("beta");
        assertThat(at(15).tasks().run(bench.request("answer Done.")).agent()).isEqualTo("alpha");
    }

    @Test
    void aStatedResetSetsTheCoolDown() throws Exception {
        at(0).tasks().run(bench.request("reset PT3H", "alpha> fail QUOTA", "answer Done."));

        assertThat(at(20).agents())
                .filteredOn(agent -> agent.coolingUntil().isPresent())
                .extracting(AgentStatus::name, AgentStatus::coolingUntil)
                .containsExactly(tuple("alpha", Optional.of(NOON.plus(Duration.ofHours(3)))));
    }

    @Test
    void membersThatAreMissingOrSignedOutAreSkipped() throws Exception {
        Task task = at(0).tasks()
                .run(bench.steps("alpha> fail AUTH", "answer Done.")
                        .agent("gap")
                        .build());

        assertThat(causes(task)).containsExactly("missing UNAVAILABLE", "alpha AUTH", "beta none");
    }

    @Test
    void eachMemberIsTriedOnce() throws Exception {
        Task task = at(0).tasks().run(bench.request("fail QUOTA"));

        assertThat(causes(task)).containsExactly("alpha QUOTA", "beta QUOTA");
        assertThat(task.failure().map(Failure::cause)).contains(Failure.Cause.QUOTA);
    }

    @Test
    void anOrdinaryFailureStaysWithItsMember() throws Exception {
        assertThat(causes(at(0).tasks().run(bench.request("fail AGENT_ERROR")))).containsExactly("alpha AGENT_ERROR");
    }

    @Test
    void inPlaceATaskMovesOnOnlyIfNothingWasChanged() throws Exception {
        Task task = at(0).tasks().run(bench.request("write changed", "fail QUOTA"));

        assertThat(causes(task)).containsExactly("alpha QUOTA");
        assertThat(task.warnings()).singleElement().asString().contains("had changed the workspace");
    }

    @Test
    void aRerunStaysOnTheMemberThatWasRefused() throws Exception {
        Task refused = at(0).tasks()
                .run(bench.request("alpha> refused other", "alpha> fail QUOTA", "need make", "fail QUOTA"));
        assertThat(refused.refusals()).extracting(Refusal::target).containsExactly("make");

        assertThat(causes(at(60).approvals().approve(refused.id(), Rerun.withDefaults())))
                .containsExactly("beta QUOTA");
    }

    @Test
    void aMemberThatWasSkippedIsNeverOfferedAnothersRefusals() throws Exception {
        Task task = at(0).tasks()
                .run(bench.steps("refused make", "fail QUOTA").agent("dead-end").build());

        assertThat(causes(task)).containsExactly("alpha QUOTA", "missing UNAVAILABLE");
        assertThat(task.failure().map(Failure::cause)).contains(Failure.Cause.QUOTA);
        assertThat(task.agent()).isEqualTo("alpha");
        assertThat(task.approval().orElseThrow().options())
                .extracting(GrantOption::grant)
                .contains(Grant.parse("alpha"))
                .doesNotContain(Grant.parse("beta"));
    }

    private AgentBridge at(int minutes) {
        return bench.open(
                builder -> builder.clock(Clock.fixed(NOON.plus(Duration.ofMinutes(minutes)), ZoneOffset.UTC)));
    }

    private static List<String> causes(Task task) {
        return task.attempts().stream()
                .map(attempt -> attempt.agent() + " "
                        + attempt.failure()
                                .map(failure -> failure.cause().name())
                                .orElse("none"))
                .toList();
    }
}
