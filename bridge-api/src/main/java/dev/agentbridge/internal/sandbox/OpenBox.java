package dev.agentbridge.internal.sandbox;

import dev.agentbridge.internal.os.Trash;
import dev.agentbridge.internal.process.ProcessStarter;
import dev.agentbridge.internal.process.SupervisedProcess;
import dev.agentbridge.internal.support.Log;
import dev.agentbridge.spi.Sandbox;
import dev.agentbridge.spi.SandboxProvider;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.OptionalInt;
import java.util.function.Consumer;

/** One box, from its opening until its process has been stopped and everything that it borrowed is back. Not thread-safe. */
final class OpenBox {
    /** Puts logins into a box before its process starts. */
    interface Lender {
        Lender NOTHING = (box, onClose) -> {};

        /** The second argument takes what must be done once no process of the box is left. */
        void lend(Sandbox box, Consumer<Runnable> onClose);
    }

    private final BoxContext context;

    private final Deque<Runnable> closingSteps = new ArrayDeque<>();

    OpenBox(BoxContext context) {
        this.context = context;
    }

    /** Stopping the process closes the box. */
    SupervisedProcess start(
            SandboxProvider provider,
            ProcessStarter launcher,
            Lender lender,
            SupervisedProcess.Sink stdout,
            SupervisedProcess.Sink stderr)
            throws IOException {
        closingSteps.push(() -> Trash.remove(context.scratch()));
        try {
            Sandbox box = provider.open(context);
            closingSteps.push(box::close);
            lender.lend(box, closingSteps::push);
            SupervisedProcess process =
                    launcher.start(context.spec().inside(box), both(box::stdout, stdout), both(box::stderr, stderr));
            process.afterStop(() -> {
                close();
                context.reportSuspicions(process.exitCode().equals(OptionalInt.of(0)));
            });
            return process;
        } catch (IOException | RuntimeException | Error e) {
            close();
            throw e;
        }
    }

    /** A step that fails must cost neither the later steps nor the agent's result. */
    private void close() {
        while (!closingSteps.isEmpty()) {
            try {
                closingSteps.pop().run();
            } catch (RuntimeException e) {
                Log.failure("clearing up a sandbox", e);
                context.warn("the sandbox was not fully cleared up: " + e.getMessage());
            }
        }
    }

    private static SupervisedProcess.Sink both(SupervisedProcess.Sink first, SupervisedProcess.Sink second) {
        return (bytes, length) -> {
            first.accept(bytes, length);
            second.accept(bytes, length);
        };
    }
}
