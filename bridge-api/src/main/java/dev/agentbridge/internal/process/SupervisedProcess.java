package dev.agentbridge.internal.process;

import dev.agentbridge.internal.os.ProcessTable;
import dev.agentbridge.internal.support.Log;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalInt;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BooleanSupplier;

/** A supervised process. Sending never blocks, and nothing that the process does can make {@link #stop} hang. */
public final class SupervisedProcess {
    private static final Duration DRAIN_STEP = Duration.ofMillis(20);
    private static final int STEPS_IN_A_ROUND = 100;
    private static final Duration LOOK_FOR_CANCEL = Duration.ofMillis(250);
    private static final int MOST_DRAIN_ROUNDS = 30;
    private static final int MOST_UNREAD_INPUT = 16 << 20;

    /** Takes output. The array is reused after the call. */
    public interface Sink {
        void accept(byte[] bytes, int length);
    }

    /** How a wait for the process ended. */
    public enum Wait {
        EXITED,
        CANCELED,
        TIMED_OUT
    }

    private final Process process;
    private final ProcessTable.Search tree;
    private final boolean isBox;
    private final Executor executor;
    private final TreeRegistration registration;
    private final CompletableFuture<Void> exited;
    private final CompletableFuture<Void> drained;
    private final AtomicInteger unreadInput = new AtomicInteger();
    private final AtomicLong chunksRead = new AtomicLong();
    private final AtomicLong chunksTaken = new AtomicLong();
    private CompletableFuture<Void> input = CompletableFuture.completedFuture(null);
    private volatile Runnable cleanUp = () -> {};

    SupervisedProcess(
            Process process,
            ProcessTable.Search tree,
            TreeRegistration registration,
            boolean isBox,
            Executor executor,
            Sink stdout,
            Sink stderr) {
        this.process = process;
        this.tree = tree;
        this.isBox = isBox;
        this.executor = executor;
        this.registration = registration;
        this.drained =
                CompletableFuture.allOf(pump(process.getInputStream(), stdout), pump(process.getErrorStream(), stderr));
        // Process.onExit() would run on the JVM's common pool.
        this.exited = CompletableFuture.runAsync(this::awaitExit, executor);
    }

    /** Queues bytes for stdin. They are dropped if the process has long stopped reading. */
    public synchronized void send(byte[] bytes) {
        if (unreadInput.get() < MOST_UNREAD_INPUT) {
            unreadInput.addAndGet(bytes.length);
            input = input.thenRunAsync(() -> write(bytes), executor);
        }
    }

    public synchronized void closeInput() {
        input = input.thenRunAsync(() -> closeQuietly(process.getOutputStream()), executor);
    }

    @SuppressWarnings("FutureReturnValueIgnored") // The action only wakes a thread.
    public void onExit(Runnable action) {
        exited.thenRun(action);
    }

    /** The exit code, once the process has exited. */
    public OptionalInt exitCode() {
        return process.isAlive() ? OptionalInt.empty() : OptionalInt.of(process.exitValue());
    }

    /** Waits for the process to exit, asking now and then whether to give up. It does not stop the process. */
    public Wait awaitExit(Duration timeout, BooleanSupplier canceled) {
        return awaitExit(timeout, () -> false, canceled);
    }

    /** Like {@link #awaitExit(Duration, BooleanSupplier)}, but the time for which the process is held up does not count. */
    public Wait awaitExit(Duration timeout, BooleanSupplier heldUp, BooleanSupplier canceled) {
        long left = timeout.toNanos();
        for (long last = System.nanoTime(); !await(exited, LOOK_FOR_CANCEL); ) {
            if (canceled.getAsBoolean()) {
                return Wait.CANCELED;
            }
            long now = System.nanoTime();
            left -= heldUp.getAsBoolean() ? 0 : now - last;
            last = now;
            if (left < 0) {
                return Wait.TIMED_OUT;
            }
        }
        return Wait.EXITED;
    }

    /** Stops the whole tree, reads the last output, and returns a warning for each process that survives. Call it once. */
    public List<String> stop() {
        List<String> survivors =
                new ArrayList<>(ProcessTree.stop(tree::findLiving, isBox ? Set.of(process.toHandle()) : Set.of()));
        closeInput();
        if (!drain() && survivors.isEmpty()) {
            survivors.add("one that left no trace but still holds the output open");
        }
        try {
            registration.close();
        } finally {
            cleanUp.run();
        }
        return ProcessTree.warningsAbout(survivors);
    }

    /** Sets what {@link #stop} does last. */
    public void afterStop(Runnable action) {
        cleanUp = action;
    }

    /** Stops the whole tree, and does not wait for output that nobody wants any more. */
    void abort() {
        ProcessTree.stop(tree::findLiving);
        release();
    }

    /** Ends the supervision of a process that has exited, and leaves alone any daemon that it started. */
    void release() {
        closeInput();
        registration.close();
    }

    /** Whether the process has exited and its output has been delivered. It waits a little for the first, and then for the second. */
    boolean awaitEnd(Duration patience) {
        if (!await(exited, patience)) {
            return false;
        }
        long takenBefore = chunksTaken.get();
        // A daemon may hold the pipe open for good, and then silence is the only sign of the end.
        return drainsInOneRound() || chunksRead.get() == takenBefore;
    }

    /** Whether a sink is busy with output. */
    boolean isDelivering() {
        return chunksRead.get() != chunksTaken.get();
    }

    /** Gives up on a pipe that stays open in silence, but not on a sink that is slow, or the last words would be lost. */
    private boolean drain() {
        for (int round = 0; round < MOST_DRAIN_ROUNDS; round++) {
            long takenBefore = chunksTaken.get();
            if (drainsInOneRound()) {
                return true;
            }
            if (chunksRead.get() == takenBefore) {
                return false;
            }
        }
        return false;
    }

    /**
     * Waits two seconds in many short steps. On an overloaded machine each step waits for a core as the readers do, so a reader
     * that has not had its turn is not taken for a silent pipe.
     */
    private boolean drainsInOneRound() {
        for (int step = 0; step < STEPS_IN_A_ROUND; step++) {
            if (await(drained, DRAIN_STEP)) {
                return true;
            }
        }
        return false;
    }

    private static boolean await(CompletableFuture<Void> future, Duration patience) {
        return future.handle((done, failure) -> true)
                .completeOnTimeout(false, patience.toNanos(), TimeUnit.NANOSECONDS)
                .join();
    }

    private void awaitExit() {
        try {
            Duration pause = registration.updateEvery().orElse(null);
            while (pause != null && !process.waitFor(pause.toMillis(), TimeUnit.MILLISECONDS)) {
                lookForChildren();
            }
            process.waitFor();
        } catch (InterruptedException closing) {
            Thread.currentThread().interrupt();
        }
    }

    private void lookForChildren() {
        try {
            registration.update(tree.findLiving().keySet());
        } catch (RuntimeException unlisted) {
            // The next look may work, and this one's failure must not pass for the end of the process.
            Log.failure("listing the processes failed", unlisted);
        }
    }

    private CompletableFuture<Void> pump(InputStream stream, Sink sink) {
        return CompletableFuture.runAsync(
                () -> {
                    byte[] chunk = new byte[32 * 1024];
                    try {
                        for (int n = stream.read(chunk); n >= 0; n = stream.read(chunk)) {
                            chunksRead.incrementAndGet();
                            sink.accept(chunk, n);
                            chunksTaken.incrementAndGet();
                        }
                    } catch (IOException closedUnderUs) {
                        // The JDK closes the pipe when the process exits, which is the end of the output too.
                    } finally {
                        closeQuietly(stream);
                    }
                },
                executor);
    }

    private void write(byte[] bytes) {
        try {
            process.getOutputStream().write(bytes);
            process.getOutputStream().flush();
        } catch (IOException notReading) {
            // The process has stopped reading. Its exit code and output explain that better than a broken pipe would.
        }
        unreadInput.addAndGet(-bytes.length);
    }

    private static void closeQuietly(Closeable stream) {
        try {
            stream.close();
        } catch (IOException alreadyBroken) {
            // There is nothing left to flush to.
        }
    }
}
