package dev.agentbridge.isolation;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import dev.agentbridge.internal.os.Disk;
import dev.agentbridge.internal.os.Platform;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Pattern;

/**
 * The files that the owner's filters keep in the git directory, such as git-crypt's keys. A worktree has a git directory
 * of its own, so without them the agent's and the build's git commands would fail there.
 */
final class GitFilterFiles {
    private GitFilterFiles() {}

    /** Links each entry of the owner's git directory that a filter's name or command mentions. */
    static void link(Checkout checkout, Path registration) {
        if (!Platform.OS.isPosix()) {
            return;
        }
        String filters =
                checkout.git().query("config", "--get-regexp", "^filter\\.").orElse("");
        for (String name : Disk.names(checkout.gitDirectory())) {
            Path link = registration.resolve(name);
            Pattern mention = Pattern.compile("(?m)(?:^filter\\.|/)" + Pattern.quote(name) + "(?![\\w-])");
            try {
                if (mention.matcher(filters).find() && !Files.exists(link, NOFOLLOW_LINKS)) {
                    // Relative, so that it still leads there after the repository has moved.
                    Files.createSymbolicLink(
                            link,
                            registration.relativize(checkout.gitDirectory().resolve(name)));
                }
            } catch (IOException e) {
                throw Disk.failure("write", link, e);
            }
        }
    }
}
