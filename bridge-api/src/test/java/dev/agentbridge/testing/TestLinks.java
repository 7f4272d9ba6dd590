package dev.agentbridge.testing;

import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.condition.OS;

/** Makes symbolic links for tests. */
public final class TestLinks {
    private TestLinks() {}

    /** Reports the test as skipped where no link can be made. Windows needs a privilege for that, and Wine only pretends to. */
    public static Path create(Path link, Path target) throws IOException {
        try {
            Files.createSymbolicLink(link, target);
        } catch (FileSystemException refused) {
            if (!OS.WINDOWS.isCurrentOs()) {
                throw refused;
            }
        }
        assumeTrue(Files.isSymbolicLink(link), "this system makes no symbolic links");
        return link;
    }
}
