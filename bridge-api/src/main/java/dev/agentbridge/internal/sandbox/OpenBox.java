package dev.agentbridge.internal.sandbox;

import dev.agentbridge.internal.os.Trash;
import dev.agentbridge.internal.process.ProcessStarter;
import dev.agentbridge.internal.process.SupervisedProcess;
import dev.agentbridge.internal.store.StateDirectory;
import dev.agentbridge.internal.support.Log;
import dev.agentbridge.spi.Login;
import dev.agentbridge.spi.Sandbox;
import dev.agentbridge.spi.SandboxProvider;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Optional;
import java.util.OptionalInt;

/** One box, from its opening until its process has been stopped and everything that it borrowed is back. Not thread-safe. */
final class OpenBox {
    private final BoxContext context;
    private final StateDirectory state;
    private final Deque<Runnable> closingSteps = new ArrayDeque<>();

    OpenBox(BoxContext context, StateDirectory state) {
        this.context = context;
        this.state = state;
    }

    /** Stopping the process closes the box. Logins are lent only if the time for which they are needed is given. */
    SupervisedProcess start(
            SandboxProvider provider,
            ProcessStarter launcher,
            Optional<Duration> loanTime,
            SupervisedProcess.Sink stdout,
            SupervisedProcess.Sink stderr)
            throws IOException {
        closingSteps.push(() -> Trash.remove(context.scratch()));
        try {
            Sandbox box = provider.open(context);
            closingSteps.push(box::close);
            loanTime.ifPresent(time -> lendLogins(box, Instant.now().plus(time)));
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

    private void lendLogins(Sandbox box, Instant runEnds) {
        for (Login login : context.needs().logins()) {
            if (Files.isRegularFile(login.file())) {
                LoginLoan loan = new LoginLoan(
                        login, box.locate(login.file()), state, runEnds, context.patience(), context::warn);
                closingSteps.push(loan::close);
                loan.begin(context.executor());
            }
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
