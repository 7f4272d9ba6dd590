package dev.agentbridge.cli.bench;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.agentbridge.AgentBridge;
import dev.agentbridge.TaskHandle;
import dev.agentbridge.cli.CliMachine;
import dev.agentbridge.model.HeldRequest;
import dev.agentbridge.model.TaskEvent;
import dev.agentbridge.model.TaskRequest;
import java.io.BufferedReader;
import java.io.PrintStream;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/** How long a held agent waits for an answer that a second bridge gives, which reaches it as another process's would. */
final class LiveApproval implements Row {
    private static final int MOST_EXTRA_MILLIS = 50;
    private static final Duration IDLE = Duration.ofSeconds(5);
    private static final int MOST_IDLE_MILLIS_PER_SECOND = 10;

    private final AskingAgent agent = new AskingAgent();
    private final List<Thread> threads = new CopyOnWriteArrayList<>();

    private record Held(TaskHandle task, HeldRequest request) {}

    @Override
    public List<Figure> measure(Path scratch) throws Exception {
        CliMachine machine = new CliMachine(scratch);
        TaskRequest request = StandIn.inPlace(machine.project).toBuilder()
                .agent("asking")
                .waitForApproval(Duration.ofMinutes(1))
                .build();
        try (AgentBridge runner =
                        machine.bridge().adapter(agent).threads(this::newThread).open();
                AgentBridge owner = machine.bridge().adapter(agent).open()) {
            double[] millis =
                    new Rounds(10, 31).medians(() -> allow(owner, hold(runner, request)), LiveApproval::direct);
            double extra = millis[0] - millis[1];

            Held held = hold(runner, request);
            double idle = idleMillisPerSecond();
            allow(owner, held);
            return List.of(
                    new Figure(
                            "Live approval",
                            Figure.millis(millis[0]),
                            "written straight: " + Figure.millis(millis[1]),
                            Figure.millis(extra) + " more",
                            "under " + MOST_EXTRA_MILLIS + " ms more",
                            Figure.verdict(extra < MOST_EXTRA_MILLIS)),
                    new Figure(
                            "Live approval: CPU per second of waiting",
                            Figure.millis(idle),
                            "",
                            "",
                            "under " + MOST_IDLE_MILLIS_PER_SECOND + " ms",
                            Figure.verdict(idle < MOST_IDLE_MILLIS_PER_SECOND)));
        }
    }

    private static Held hold(AgentBridge runner, TaskRequest request) throws Exception {
        CompletableFuture<HeldRequest> waiting = new CompletableFuture<>();
        TaskHandle task = runner.tasks().submit(request, event -> {
            if (event instanceof TaskEvent.Waiting held) {
                waiting.complete(held.request());
            }
        });
        return new Held(task, waiting.get(1, TimeUnit.MINUTES));
    }

    /** The clock starts before the decision is stored, so the durable write counts too. */
    private double allow(AgentBridge owner, Held held) throws InterruptedException {
        long start = System.nanoTime();
        owner.approvals().allow(held.task().id(), held.request().id());
        StandIn.requireAnswered(held.task().await());
        return (agent.told.remove() - start) / 1e6;
    }

    private static double direct() throws Exception {
        Process shell = new ProcessBuilder(Stream.concat(Stream.of(AskingAgent.SHELL), AskingAgent.ARGUMENTS.stream())
                        .toList())
                .start();
        try (BufferedReader said = shell.inputReader(UTF_8);
                PrintStream answers = new PrintStream(shell.getOutputStream(), true, UTF_8)) {
            assertThat(said.readLine()).isEqualTo("asks");
            return Rounds.timed(
                    () -> {
                        answers.println(true);
                        return said.readLine();
                    },
                    line -> assertThat(line).isEqualTo(AskingAgent.TOLD));
        }
    }

    private Thread newThread(Runnable work) {
        Thread thread = new Thread(work);
        thread.setDaemon(true);
        threads.add(thread);
        return thread;
    }

    private double idleMillisPerSecond() throws InterruptedException {
        Map<Thread, Long> before = new HashMap<>();
        threads.forEach(thread -> before.put(thread, cpuNanos(thread)));
        Thread.sleep(IDLE.toMillis());
        long nanos = threads.stream()
                .filter(Thread::isAlive)
                .mapToLong(thread -> cpuNanos(thread) - before.getOrDefault(thread, 0L))
                .sum();
        return nanos / 1e6 / IDLE.toSeconds();
    }

    private static long cpuNanos(Thread thread) {
        return ManagementFactory.getThreadMXBean().getThreadCpuTime(thread.getId());
    }
}
