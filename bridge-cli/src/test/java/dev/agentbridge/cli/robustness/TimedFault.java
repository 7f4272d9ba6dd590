package dev.agentbridge.cli.robustness;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentbridge.testing.Machine;
import java.io.IOException;
import java.util.EnumMap;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.TimeUnit;

/** Strikes at a random moment between a command's first write to the state directory and its usual end. */
final class TimedFault implements Fault {
    enum Kind {
        KILL,
        /** Every write to a file fails, in the command and in the git that it starts, for good or for a moment. */
        DISK
    }

    private final Rig rig;
    private final Kind kind;
    private final Random random;
    private final Map<Action, Long> spans = new EnumMap<>(Action.class);

    TimedFault(Rig rig, Kind kind, long seed) throws IOException {
        this.rig = rig;
        this.kind = kind;
        this.random = new Random(seed);
        // The signal would kill git outright, where a full disk only fails its write.
        rig.wrapGit("trap '' XFSZ");
    }

    @Override
    public boolean failsTasks() {
        return kind == Kind.DISK;
    }

    @Override
    public Run run(Action action, String subject) throws IOException, InterruptedException {
        // A command's first run is left alone, and measures the span in which the later ones are struck.
        long delay = spans.containsKey(action)
                ? (long) (action.momentOfFault(random) * spans.get(action))
                : TimeUnit.MINUTES.toNanos(3);
        Machine.Running victim = rig.startAndAwaitFirstWrite(action.arguments(subject));
        long firstWrite = System.nanoTime();
        if (victim.process().waitFor(delay, TimeUnit.NANOSECONDS)) {
            spans.put(action, System.nanoTime() - firstWrite);
            return new Run(victim.await(), false);
        }
        boolean struck = strike(victim.process());
        assertThat(spans).as("the first run ends by itself").containsKey(action);
        // The span grows until a run ends within it, so that a command's last steps stay in reach under any load.
        spans.put(action, spans.get(action) * 21 / 20);
        return new Run(victim.await(), struck);
    }

    private boolean strike(Process victim) throws IOException, InterruptedException {
        if (kind == Kind.KILL) {
            return victim.destroyForcibly().waitFor() == 128 + 9;
        }
        boolean struck = limitFileSize(victim, "0");
        if (random.nextBoolean() && !victim.waitFor(random.nextInt(300), TimeUnit.MILLISECONDS)) {
            limitFileSize(victim, "unlimited");
        }
        return struck;
    }

    /** Returns false if the process has ended meanwhile. */
    private static boolean limitFileSize(Process victim, String bytes) throws IOException, InterruptedException {
        return new ProcessBuilder("prlimit", "--pid", Long.toString(victim.pid()), "--fsize=" + bytes + ":")
                        .start()
                        .waitFor()
                == 0;
    }
}
