package dev.agentbridge.isolation.worktree;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import dev.agentbridge.internal.os.Disk;
import dev.agentbridge.isolation.git.Checkout;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import org.eclipse.jgit.ignore.FastIgnoreRule;

/** The ignored files that {@code .worktreeinclude} asks to have in every worktree. */
final class IncludedFiles {
    private static final String LIST = ".worktreeinclude";

    private IncludedFiles() {}

    static boolean areListed(Checkout checkout) {
        return Files.isRegularFile(checkout.top().resolve(LIST));
    }

    static void copy(Checkout checkout, Path root) {
        if (!areListed(checkout)) {
            return;
        }
        List<FastIgnoreRule> rules = Disk.read(checkout.top().resolve(LIST))
                .orElse("")
                .replace("\uFEFF", "")
                .lines()
                .map(String::strip)
                .filter(line -> !line.isEmpty() && !line.startsWith("#"))
                .map(FastIgnoreRule::new)
                .toList();
        for (String path :
                checkout.git().fields(UTF_8, "ls-files", "-z", "--others", "--ignored", "--exclude-standard")) {
            boolean wanted = rules.stream()
                    .filter(rule -> rule.isMatch(path, false))
                    .reduce((first, last) -> last)
                    .filter(FastIgnoreRule::getResult)
                    .isPresent();
            if (wanted
                    && !path.endsWith("/")
                    && !Checkout.leadsThroughLink(root, path)
                    && !Files.exists(root.resolve(path))) {
                try {
                    Files.createDirectories(Disk.parent(root.resolve(path)));
                    Files.copy(
                            checkout.top().resolve(path),
                            root.resolve(path),
                            NOFOLLOW_LINKS,
                            StandardCopyOption.COPY_ATTRIBUTES);
                } catch (IOException e) {
                    throw Disk.failure("copy", checkout.top().resolve(path), e);
                }
            }
        }
    }
}
