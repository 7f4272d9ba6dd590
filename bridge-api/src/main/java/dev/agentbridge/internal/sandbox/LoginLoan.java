package dev.agentbridge.internal.sandbox;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import dev.agentbridge.internal.json.Json;
import dev.agentbridge.internal.os.Disk;
import dev.agentbridge.internal.os.FileMutex;
import dev.agentbridge.internal.os.Patience;
import dev.agentbridge.internal.os.Platform;
import dev.agentbridge.internal.os.Trees;
import dev.agentbridge.internal.store.StateDirectory;
import dev.agentbridge.internal.support.Log;
import dev.agentbridge.internal.support.Wakeup;
import dev.agentbridge.model.BridgeException;
import dev.agentbridge.spi.Login;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.SeekableByteChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Executor;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;

/**
 * A copy of one of the owner's logins, for as long as one box is open. A token that is refreshed inside goes back at once.
 *
 * <p>Spending a refresh token twice can sign the owner out. So a run that is likely to spend it has the login to itself, in all
 * processes, until the new token is back.
 */
final class LoginLoan implements AutoCloseable {
    private static final Duration LOOK_AGAIN = Duration.ofMillis(100);
    private static final int LONGEST_LOGIN = 1 << 20;

    private final Login login;
    private final Path owners;
    private final Path copy;
    private final StateDirectory state;
    private final Instant runEnds;
    private final Patience patience;
    private final Consumer<String> warnings;
    private final CompletableFuture<Void> lent = new CompletableFuture<>();
    private final CompletableFuture<Void> returned = new CompletableFuture<>();
    private final Wakeup wakeup = new Wakeup();
    private volatile boolean closing;

    // Both files as they were when they last agreed. Only the loan's own thread uses these.
    private String ownersText = "";
    private String copysText = "";

    /** The copy's path is a real one. The run's end is the latest moment at which the agent could still be running. */
    LoginLoan(
            Login login,
            Path copy,
            StateDirectory state,
            Instant runEnds,
            Patience patience,
            Consumer<String> warnings) {
        this.login = login;
        this.owners = Platform.real(login.file());
        this.copy = copy;
        this.state = state;
        this.runEnds = runEnds;
        this.patience = patience;
        this.warnings = warnings;
    }

    /** Returns once the copy is in place, which may mean waiting for another task. */
    void begin(Executor executor) {
        Thread caller = Thread.currentThread();
        executor.execute(() -> {
            try {
                serve(patience.until(() -> caller.isInterrupted() || patience.isStopRequested()));
            } catch (RuntimeException e) {
                if (!lent.completeExceptionally(e)) {
                    Log.failure("giving a login back", e);
                    warnings.accept("a refreshed login may not have reached " + owners + ": " + e.getMessage());
                }
            } finally {
                lent.complete(null);
                returned.complete(null);
            }
        });
        try {
            lent.join();
        } catch (CompletionException e) {
            throw e.getCause() instanceof BridgeException known ? known : e;
        }
    }

    /** Takes the last change back, and removes the copy. Call it when no process of the box is left. */
    @Override
    public void close() {
        closing = true;
        wakeup.signal();
        returned.join();
        if (Platform.real(Disk.parent(copy)).equals(Disk.parent(copy)) && !Files.isDirectory(copy, NOFOLLOW_LINKS)) {
            Disk.delete(copy);
        }
    }

    private void serve(Patience wait) {
        if (isDue(readOwners())) {
            FileMutex.holding(
                    state.loginLock(owners, "refresh"), "another task to refresh the login in " + owners, wait, () -> {
                        lend();
                        exchangeWhile(() -> isDue(ownersText));
                        return true;
                    });
        } else {
            lend();
        }
        exchangeWhile(() -> true);
    }

    private boolean isDue(String text) {
        return login.refreshDue(text).filter(runEnds::isAfter).isPresent();
    }

    private void lend() {
        ownersText = readOwners();
        copysText = login.lend(ownersText);
        write(copy, copysText);
        lent.complete(null);
    }

    private void exchangeWhile(BooleanSupplier needed) {
        for (boolean last = false; !last && needed.getAsBoolean(); ) {
            try {
                if (!closing) {
                    wakeup.await(LOOK_AGAIN);
                }
            } catch (InterruptedException e) {
                // Giving up here could lose the only token that still works. The box's end stops this loop.
            }
            last = closing;
            exchange();
        }
    }

    private void exchange() {
        String inside = Trees.readRegularFile(copy, LONGEST_LOGIN).orElse(copysText);
        if (!inside.equals(copysText)) {
            copysText = inside;
            FileMutex.holding(
                    state.loginLock(owners, "write"),
                    "another task to write " + owners,
                    patience,
                    () -> takeBack(inside));
        }
        String outside = readOwners();
        // An agent reads its login again before it refreshes, so this keeps it from spending a token that was spent
        // elsewhere.
        if (!outside.equals(ownersText) && Json.read(outside).isObject() && overwriteCopy(login.lend(outside))) {
            ownersText = outside;
        }
    }

    /** Tokens come back only to the sign-in that was lent. The owner may have signed out since, or in as someone else. */
    private boolean takeBack(String inside) {
        String now = readOwners();
        boolean sameSignIn = login.takeBack(ownersText, now).isEmpty();
        Optional<String> refreshed = sameSignIn ? login.takeBack(now, inside) : Optional.empty();
        refreshed.ifPresent(text -> {
            write(owners, text);
            ownersText = text;
        });
        return refreshed.isPresent();
    }

    /** Creates nothing and follows no link, since the box is running and its process can rearrange the folder. */
    private boolean overwriteCopy(String text) {
        if (Trees.readRegularFile(copy, LONGEST_LOGIN).isEmpty()) {
            return false;
        }
        try (SeekableByteChannel file =
                Files.newByteChannel(copy, StandardOpenOption.READ, StandardOpenOption.WRITE, NOFOLLOW_LINKS)) {
            file.truncate(0).write(ByteBuffer.wrap(text.getBytes(UTF_8)));
            copysText = text;
            return true;
        } catch (IOException replacedMeanwhile) {
            return false;
        }
    }

    private String readOwners() {
        return Disk.read(owners).orElse("");
    }

    private static void write(Path file, String text) {
        try {
            Disk.replace(file, text);
        } catch (IOException e) {
            throw Disk.failure("write", file, e);
        }
    }
}
