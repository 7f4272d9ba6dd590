package dev.agentbridge.cli.bench;

import static org.assertj.core.api.Assertions.assertThat;

import com.sun.management.UnixOperatingSystemMXBean;
import dev.agentbridge.AgentBridge;
import dev.agentbridge.TaskHandle;
import dev.agentbridge.cli.CliMachine;
import dev.agentbridge.model.Task;
import dev.agentbridge.model.TaskEvent;
import dev.agentbridge.model.TaskStatus;
import java.io.RandomAccessFile;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;

/** Many streaming tasks at once in this JVM, whose heap is 256 MB, beside a few. */
final class FanOut implements Row {
    private static final UnixOperatingSystemMXBean SYSTEM =
            ManagementFactory.getPlatformMXBean(UnixOperatingSystemMXBean.class);
    private static final int MANY = 1000;
    private static final int FEW = 20;
    private static final int MESSAGES = 1 + 100 + 1;
    // Opening the pipe blocks until the benchmark has seen every task start, so that all of them run at once.
    private static final String STREAM = """
            say started
            : <../gate
            for burst in 0 1 2 3 4 5 6 7 8 9; do
              for line in 0 1 2 3 4 5 6 7 8 9; do say "Step $burst$line of the work is done, and the next has begun."; done
              sleep 0.1
            done""";

    private int lost;

    @Override
    public List<Figure> measure(Path scratch) throws Exception {
        assertThat(Runtime.getRuntime().maxMemory()).as("the heap").isLessThanOrEqualTo(256 << 20);
        CliMachine machine = new CliMachine(scratch);
        StandIn.install(machine, STREAM);
        Tools.run("mkfifo", machine.root.resolve("gate").toString());
        // The JVM keeps what it opens on first use, such as jars.
        cpuPerTask(machine, FEW);
        Set<Thread> threads = Thread.getAllStackTraces().keySet();
        long descriptors = SYSTEM.getOpenFileDescriptorCount();

        double[] millis = new Rounds(1, 3).medians(() -> cpuPerTask(machine, MANY), () -> cpuPerTask(machine, FEW));

        long threadsLeft = threadsSince(threads);
        long descriptorsLeft = Math.max(0, SYSTEM.getOpenFileDescriptorCount() - descriptors);
        return List.of(
                Figure.atMost(1.5, "1,000 tasks at once: CPU per task", millis[0], "20 tasks", millis[1]),
                new Figure(
                        "1,000 tasks at once: tasks lost, threads and descriptors left",
                        lost + ", " + threadsLeft + ", " + descriptorsLeft,
                        "",
                        "",
                        "none",
                        Figure.verdict(lost + threadsLeft + descriptorsLeft == 0)));
    }

    private double cpuPerTask(CliMachine machine, int tasks) throws Exception {
        long start = SYSTEM.getProcessCpuTime();
        try (AgentBridge bridge = machine.bridge().maxParallel(tasks).open()) {
            CountDownLatch started = new CountDownLatch(tasks);
            CountDownLatch ended = new CountDownLatch(tasks);
            Map<TaskHandle, AtomicInteger> messages = new LinkedHashMap<>();
            for (int i = 0; i < tasks; i++) {
                AtomicInteger heard = new AtomicInteger();
                Path workspace = Files.createDirectories(machine.root.resolve("workspace-" + i));
                messages.put(
                        bridge.tasks().submit(StandIn.inPlace(workspace), event -> {
                            if (event instanceof TaskEvent.Message && heard.incrementAndGet() == 1) {
                                started.countDown();
                            } else if (event instanceof TaskEvent.StatusChanged changed
                                    && changed.task().status().isFinished()) {
                                ended.countDown();
                            }
                        }),
                        heard);
            }
            assertThat(started.await(3, TimeUnit.MINUTES))
                    .as("every task started")
                    .isTrue();
            try (RandomAccessFile open =
                    new RandomAccessFile(machine.root.resolve("gate").toFile(), "rw")) {
                for (TaskHandle task : messages.keySet()) {
                    task.await();
                }
            }
            // A task's result does not wait long for a listener that is behind.
            assertThat(ended.await(3, TimeUnit.MINUTES))
                    .as("every listener heard the end")
                    .isTrue();
            double millis = (SYSTEM.getProcessCpuTime() - start) / 1e6 / tasks;
            messages.forEach((task, heard) -> {
                Task stored = bridge.tasks().get(task.id());
                if (stored.status() != TaskStatus.COMPLETED || heard.get() != MESSAGES) {
                    System.err.println("Lost, after " + heard + " messages: " + stored.toJson());
                    lost++;
                }
            });
            return millis;
        }
    }

    /** Leaves out the JDK's own pool that waits for children, whose threads idle for a minute. */
    private static long threadsSince(Set<Thread> before) throws InterruptedException {
        List<Thread> added = Thread.getAllStackTraces().keySet().stream()
                .filter(thread -> !before.contains(thread) && !thread.getName().startsWith("process reaper"))
                .toList();
        long deadline = System.nanoTime() + TimeUnit.SECONDS.toNanos(2);
        for (Thread thread : added) {
            TimeUnit.NANOSECONDS.timedJoin(thread, deadline - System.nanoTime());
        }
        return added.stream().filter(Thread::isAlive).count();
    }
}
