package dev.agentbridge.internal.sandbox;

import static java.util.Objects.requireNonNull;

import dev.agentbridge.internal.os.Disk;
import dev.agentbridge.internal.os.FileMutex;
import dev.agentbridge.internal.os.Patience;
import dev.agentbridge.internal.os.Platform;
import dev.agentbridge.internal.os.Trees;
import dev.agentbridge.internal.process.SupervisedProcess;
import dev.agentbridge.internal.store.StateDirectory;
import dev.agentbridge.model.BridgeException;
import dev.agentbridge.spi.Login;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;

/**
 * Has an agent refresh one of the owner's logins, in a box that holds none of a task's files. Spending a refresh token twice can sign the
 * owner out, so one refresh runs at a time, in all processes. Thread-safe.
 *
 * @param agent starts the agent's refreshing call, after the lender has put the login into its box
 */
record LoginRefresher(Login login, Starter agent, StateDirectory state, Patience patience, Consumer<String> warnings) {
    private static final Duration LIMIT = Duration.ofMinutes(1);
    private static final int LONGEST_LOGIN = 1 << 20;

    interface Starter {
        SupervisedProcess start(OpenBox.Lender lender) throws IOException;
    }

    /** Does nothing if the token no longer has this expiry, since another task has then refreshed it. */
    void refreshUnlessDone(Optional<Instant> expiry) {
        Path owners = Platform.real(login.file());
        FileMutex.holding(state.loginLock(owners), "another task to refresh the login in " + owners, patience, () -> {
            String before = readOwners();
            if (login.expiry(before).equals(expiry) && !refresh(before)) {
                warnings.accept("the login in " + owners + " could not be refreshed, and is good only until "
                        + expiry.orElseThrow().truncatedTo(ChronoUnit.SECONDS)
                        + "; run the agent yourself, and sign in again if it asks");
            }
            return true;
        });
    }

    String readOwners() {
        return Disk.read(login.file()).orElse("");
    }

    static void write(Path file, String text) {
        try {
            Disk.replace(file, text);
        } catch (IOException e) {
            throw Disk.failure("write", file, e);
        }
    }

    /** A cancel does not stop the agent, since the vendor may already have retired the old token. */
    private boolean refresh(String before) {
        AtomicReference<Path> copy = new AtomicReference<>();
        SupervisedProcess process;
        try {
            process = agent.start((box, onClose) -> {
                Path file = box.locate(login.file());
                copy.set(file);
                write(file, login.expire(before));
                onClose.accept(() -> takeBack(before, file));
            });
        } catch (IOException e) {
            throw new BridgeException(
                    BridgeException.Code.AGENT_UNAVAILABLE,
                    "cannot start the agent to refresh its login: " + e.getMessage(),
                    e);
        }
        try {
            process.closeInput();
            process.awaitExit(
                    LIMIT, () -> refreshed(before, requireNonNull(copy.get())).isPresent());
        } finally {
            process.stop();
        }
        return !login.expiry(readOwners()).equals(login.expiry(before));
    }

    /** Tokens come back only to the sign-in that was lent. The owner may have signed out since, or in as someone else. */
    private void takeBack(String before, Path copy) {
        String now = readOwners();
        if (login.lend(now).equals(login.lend(before))) {
            refreshed(now, copy).ifPresent(text -> write(Platform.real(login.file()), text));
        }
    }

    private Optional<String> refreshed(String owners, Path copy) {
        return Trees.readRegularFile(copy, LONGEST_LOGIN).flatMap(text -> login.takeBack(owners, text));
    }
}
