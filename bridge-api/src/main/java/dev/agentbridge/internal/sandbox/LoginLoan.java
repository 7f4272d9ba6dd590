package dev.agentbridge.internal.sandbox;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import dev.agentbridge.internal.os.Disk;
import dev.agentbridge.internal.os.Platform;
import dev.agentbridge.internal.support.Log;
import dev.agentbridge.internal.support.Wakeup;
import dev.agentbridge.spi.Login;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.SeekableByteChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Consumer;

/**
 * A copy of one of the owner's logins, for as long as one box is open. Nothing is ever read back from it. The copy follows the owner's
 * file, which is refreshed before the run if its token would not last, and again whenever that is about to expire.
 */
final class LoginLoan implements AutoCloseable {
    private static final Duration LOOK_AGAIN = Duration.ofMillis(500);

    /** The agents try to refresh up to five minutes early. */
    private static final Duration MARGIN = Duration.ofMinutes(10);

    /** Some tokens last only an hour, and each task would refresh if it asked for more. */
    private static final Duration LONGEST_FORESIGHT = Duration.ofMinutes(45);

    private static final Duration BETWEEN_TRIES = Duration.ofMinutes(2);

    private final LoginRefresher refresher;
    private final Login login;
    private final Path copy;
    private final Consumer<String> warnings;
    private final CompletableFuture<Void> ended = new CompletableFuture<>();
    private final Wakeup wakeup = new Wakeup();
    private volatile boolean closing;
    private String lent = "";
    private Instant nextTry = Instant.MIN;

    private LoginLoan(LoginRefresher refresher, Path copy) {
        this.refresher = refresher;
        this.login = refresher.login();
        this.copy = copy;
        this.warnings = refresher.warnings();
    }

    /** Returns once the copy, whose path is a real one, is in place. That may mean waiting for a refresh. */
    static LoginLoan begin(LoginRefresher refresher, Path copy, Duration runTime, Executor executor) {
        LoginLoan loan = new LoginLoan(refresher, copy);
        loan.lent = loan.lastingFor(Collections.min(List.of(runTime, LONGEST_FORESIGHT)));
        LoginRefresher.write(copy, loan.lent);
        executor.execute(loan::follow);
        return loan;
    }

    /** Removes the copy. Call it when no process of the box is left. */
    @Override
    public void close() {
        closing = true;
        wakeup.signal();
        ended.join();
        if (Platform.real(Disk.parent(copy)).equals(Disk.parent(copy)) && !Files.isDirectory(copy, NOFOLLOW_LINKS)) {
            Disk.delete(copy);
        }
    }

    /** The text to lend. A refresh that has not helped is tried again only after a pause. */
    private String lastingFor(Duration time) {
        Optional<Instant> expiry = login.expiry(refresher.readOwners());
        if (expiry.filter(Instant.now().plus(time).plus(MARGIN)::isAfter).isPresent()
                && Instant.now().isAfter(nextTry)) {
            refresher.refreshUnlessDone(expiry);
            boolean hasHelped = login.expiry(refresher.readOwners())
                    .filter(Instant.now().plus(MARGIN)::isBefore)
                    .isPresent();
            nextTry = hasHelped ? Instant.MIN : Instant.now().plus(BETWEEN_TRIES);
        }
        return login.lend(refresher.readOwners());
    }

    private void follow() {
        try {
            for (wakeup.await(LOOK_AGAIN); !closing; wakeup.await(LOOK_AGAIN)) {
                String now = lastingFor(Duration.ZERO);
                // A file with no expiry is being written, or the owner has signed out.
                if (!now.equals(lent) && login.expiry(refresher.readOwners()).isPresent()) {
                    overwriteCopy(now);
                }
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        } catch (RuntimeException e) {
            Log.failure("keeping a login fresh", e);
            warnings.accept("the sandbox's copy of " + login.file() + " may expire: " + e.getMessage());
        } finally {
            ended.complete(null);
        }
    }

    /** Creates nothing and follows no link, since the box is running and its process can rearrange the folder. */
    private void overwriteCopy(String text) {
        if (!Platform.real(copy).equals(copy) || !Files.isRegularFile(copy, NOFOLLOW_LINKS)) {
            return;
        }
        try (SeekableByteChannel file =
                Files.newByteChannel(copy, StandardOpenOption.READ, StandardOpenOption.WRITE, NOFOLLOW_LINKS)) {
            file.truncate(0).write(ByteBuffer.wrap(text.getBytes(UTF_8)));
            lent = text;
        } catch (IOException replacedMeanwhile) {
            // The next look tries again.
        }
    }
}
