package dev.agentbridge.cli.bench;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentbridge.model.TaskEvent;
import dev.agentbridge.spi.AgentResult;
import dev.agentbridge.spi.OutputParser;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.Warmup;

/** For JMH: one pass of a public parser over a transcript, after one to warm up, as Node gets. */
@State(Scope.Thread)
@BenchmarkMode(Mode.SingleShotTime)
@OutputTimeUnit(TimeUnit.MILLISECONDS)
@Fork(value = 1, jvmArgs = "-Xmx64m")
@Warmup(iterations = 1)
@Measurement(iterations = 1)
public class ParserPass {
    @Param
    public Dialect dialect;

    @Param("")
    public String file;

    @Param("0")
    public int commands;

    @Benchmark
    public AgentResult parse() throws IOException {
        List<TaskEvent> seen = new ArrayList<>();
        OutputParser parser = dialect.parser.apply(event -> {
            if (event instanceof TaskEvent.Command) {
                seen.add(event);
            }
        });
        try (InputStream stdout = new FileInputStream(file)) {
            AgentResult result = parser.parse(stdout, InputStream.nullInputStream());
            assertThat(seen.size()).as("commands").isEqualTo(commands);
            assertThat(result.answer()).contains(StandIn.ANSWER);
            assertThat(result.failure()).isEmpty();
            assertThat(result.refusals()).isEmpty();
            return result;
        }
    }
}
