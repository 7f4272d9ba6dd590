package dev.agentbridge;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentbridge.model.BridgeException;
import dev.agentbridge.model.Grant;
import dev.agentbridge.model.Task;
import dev.agentbridge.testing.FakeAdapter;
import java.util.List;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.Tuple;

class GrantPropertiesTest {
    @Property(tries = 40, seed = "1")
    void anAgentGetsTheGrantsExactlyWhenEveryOneWasOfferedForIt(
            @ForAll boolean onAlpha, @ForAll("grants") List<Grant> asked) throws Exception {
        try (Bench bench = new Bench()) {
            AgentBridge bridge = bench.open();
            FakeAdapter agent = onAlpha ? bench.alpha : bench.beta;
            String type = agent.describe().type();
            Task refused = bridge.tasks()
                    .run(bench.steps("need make", "answer Done.").agent(type).build());

            if (List.of(Grant.command("make"), Grant.parse(type)).containsAll(asked)) {
                bridge.approvals().approve(refused.id(), Rerun.with(asked));
                assertThat(agent.launches.get(1).grants())
                        .hasSameElementsAs(asked)
                        .doesNotHaveDuplicates();
            } else {
                Bench.refusal(
                        BridgeException.Code.GRANT_REFUSED,
                        () -> bridge.approvals().submit(refused.id(), Rerun.with(asked)));
                assertThat(bridge.tasks().list()).singleElement().matches(Task::needsDecision);
            }
            assertThat((onAlpha ? bench.beta : bench.alpha).launches).isEmpty();
            assertThat(bridge.approvals().decisions()).hasSize(1);
        }
    }

    @Provide
    Arbitrary<List<Grant>> grants() {
        Arbitrary<String> someAgents = Arbitraries.of("command:make", "alpha", "beta");
        Arbitrary<String> nearMisses = Arbitraries.of(
                "command:make ",
                "command:Make",
                "command:*",
                "command",
                "edit:make",
                "alpha:more",
                "undeclared",
                "once",
                "dir",
                "");
        Arbitrary<String> extended =
                Arbitraries.strings().ofMinLength(1).ofMaxLength(8).map(more -> "command:make" + more);
        return Arbitraries.frequencyOf(Tuple.of(6, someAgents), Tuple.of(2, nearMisses), Tuple.of(1, extended))
                .map(Grant::parse)
                .list()
                .ofMinSize(1)
                .ofMaxSize(3);
    }
}
