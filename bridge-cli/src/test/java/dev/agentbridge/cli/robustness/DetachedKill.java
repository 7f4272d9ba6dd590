package dev.agentbridge.cli.robustness;

import dev.agentbridge.testing.Machine;
import dev.agentbridge.testing.Polling;
import java.io.File;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/** Detaches a task, and at a random moment kills its worker, the command that starts that, or both. */
final class DetachedKill implements Fault {
    private static final int KILLED = 128 + 9;

    private final Rig rig;
    private final Random random;
    private long span;

    DetachedKill(Rig rig, long seed) {
        this.rig = rig;
        this.random = new Random(seed);
    }

    @Override
    public boolean failsTasks() {
        return false;
    }

    @Override
    public Run run(Action action, String subject) throws Exception {
        Machine.Running starter = rig.startAndAwaitFirstWrite(
                Stream.concat(Stream.of(action.arguments(subject)), Stream.of("--detach", "--json"))
                        .toArray(String[]::new));
        long firstWrite = System.nanoTime();
        // The first run is left alone, and measures the span in which the later ones are struck.
        boolean struck = span > 0 && strike(starter.process());
        Machine.Result started = starter.await();
        rig.awaitNoProcess();
        if (struck) {
            return new Run(new Machine.Result(KILLED, started.stdout(), started.stderr()), true);
        }
        span = span > 0 ? span : System.nanoTime() - firstWrite;
        return new Run(
                rig.machine.runHere("watch", started.expect(0).json().path("id").asText()), false);
    }

    private boolean strike(Process starter) throws InterruptedException {
        TimeUnit.NANOSECONDS.sleep((long) (random.nextDouble() * span));
        List<ProcessHandle> victims = new ArrayList<>(rig.workers());
        if (starter.isAlive() && (victims.isEmpty() || random.nextBoolean())) {
            victims.removeIf(worker -> random.nextBoolean());
            victims.add(starter.toHandle());
        }
        victims.forEach(ProcessHandle::destroyForcibly);
        // A killed JVM loses its directory with its first thread, and its locks only with its last.
        Polling.until(
                "the end of the killed processes", () -> victims.stream().noneMatch(DetachedKill::hasSeveralThreads));
        return !victims.isEmpty();
    }

    private static boolean hasSeveralThreads(ProcessHandle process) {
        String[] threads = new File("/proc/" + process.pid() + "/task").list();
        return threads != null && threads.length > 1;
    }
}
