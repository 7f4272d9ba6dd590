package dev.agentbridge;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentbridge.internal.process.ProcessSpec;
import dev.agentbridge.model.Task;
import dev.agentbridge.spi.Launch;
import dev.agentbridge.spi.RunContext;
import dev.agentbridge.testing.FakeAdapter;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.logging.Level;
import java.util.logging.LogRecord;
import java.util.logging.Logger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class LogTest {
    @AutoClose
    private final Bench bench = new Bench();

    private final Logger logger = Logger.getLogger("dev.agentbridge");
    private final List<LogRecord> logged = new CopyOnWriteArrayList<>();

    @BeforeEach
    void listen() {
        logger.setLevel(Level.FINE);
        logger.setFilter(record -> !logged.add(record));
    }

    @AfterEach
    void stopListening() {
        logger.setLevel(null);
        logger.setFilter(null);
    }

    @Test
    void launchesAndDecisionsAreLoggedBelowWhatIsPrintedByDefault() throws Exception {
        AgentBridge bridge = bench.open();
        Task task = bridge.tasks().run(bench.request("refused make", "answer Stopped."));
        bridge.approvals().dismiss(task.id());

        assertThat(about(task))
                .allMatch(record -> record.getLevel().equals(Level.FINE))
                .extracting(LogRecord::getMessage)
                .satisfiesExactly(
                        launch -> assertThat(launch).startsWith("launch ").contains("agent of task"),
                        decision -> assertThat(decision).startsWith("decision ").contains("\"dismiss\""));
    }

    @Test
    void aLaunchShowsNoValue() {
        ProcessSpec spec = new ProcessSpec(
                ProcessSpec.Purpose.AGENT,
                "t",
                List.of("/a", "exec", "--key", "hunter", "--token=hunter", "-phunter"),
                Map.of("KEY", "hunter"),
                bench.home);

        assertThat(spec).hasToString("agent of task t in " + bench.home + ": /a exec --key --token");
    }

    @Test
    void aParsersExceptionIsKept() throws Exception {
        RuntimeException fault = new IllegalStateException("on purpose");
        bench.alpha.onParserMade = () -> {
            throw fault;
        };

        Task task = bench.open().tasks().run(bench.request("await never"));

        assertThat(about(task)).extracting(LogRecord::getThrown).contains(fault);
    }

    @Test
    void anExceptionThatQuotesASecretKeepsItsTraceAndLosesTheSecret() throws Exception {
        RuntimeException cause = new IllegalArgumentException("bad key " + "AIza" + "x".repeat(35));
        FakeAdapter broken = new FakeAdapter("broken") {
            @Override
            public Launch launch(RunContext run) {
                throw new IllegalStateException("on purpose", cause);
            }
        };

        Task task = bench.open(builder -> builder.adapter(broken))
                .tasks()
                .run(bench.steps("answer Done.").agent("broken").build());

        assertThat(about(task))
                .singleElement()
                .extracting(record -> record.getThrown().getCause())
                .satisfies(kept -> {
                    assertThat(kept)
                            .hasMessageContaining("IllegalArgumentException: bad key")
                            .hasMessageNotContaining("xxxx");
                    assertThat(kept.getStackTrace()).isEqualTo(cause.getStackTrace());
                });
    }

    private List<LogRecord> about(Task task) {
        return logged.stream()
                .filter(record -> record.getMessage().contains(task.id()))
                .toList();
    }
}
