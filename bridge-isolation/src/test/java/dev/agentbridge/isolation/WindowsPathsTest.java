package dev.agentbridge.isolation;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.jimfs.Configuration;
import com.google.common.jimfs.Jimfs;
import dev.agentbridge.internal.os.Platform;
import dev.agentbridge.isolation.diff.PathScope;
import dev.agentbridge.isolation.git.Checkout;
import java.io.IOException;
import java.nio.file.FileSystem;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The path logic of worktrees, on a file system in memory that has the paths of Windows. */
class WindowsPathsTest {
    @AutoClose
    private final FileSystem windows = Jimfs.newFileSystem(Configuration.windows());

    private final Path top = windows.getPath("C:\\Users\\Owner\\my repo");
    private final Checkout checkout = new Checkout(null, top, top.resolve(".git"), top.resolve(".git"), "app/");

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        src\\main                              | app/src/main/A.java          | true
        src/main\\                             | app/src/main/A.java          | true
        .\\src                                 | app/src2/A.java              | false
        *.md                                  | app/docs/a.md                | true
        .\\*.md                                | app/docs/a.md                | false
        src\\**\\*.java                         | app/src/a/b/A.java           | true
        src\\?.java                            | app/src/AB.java              | false
        mod-*\\                                | app/mod-a/b                  | true
        ..\\.github\\workflows                  | .github/workflows/ci.yml     | true
        ..\\*                                  | .github/workflows/ci.yml     | false
        C:\\Users\\Owner\\my repo\\lib\\*.ts       | lib/a.ts                     | true
        c:/users/owner/MY REPO/lib            | lib/a.ts                     | true
        """)
    void anOwnedPathTakesGlobsAndEitherSlash(String pattern, String path, boolean owned) {
        assertThat(PathScope.of(checkout, List.of(pattern)).owns(path)).isEqualTo(owned);
    }

    @ParameterizedTest
    @ValueSource(strings = {"..\\..\\other\\*.md", "D:\\my repo", "\\\\server\\share\\app"})
    void anOwnedPathOutsideTheRepositoryIsRefused(String pattern) {
        assertThatThrownBy(() -> PathScope.of(checkout, List.of(pattern)))
                .hasMessageContaining("outside the repository");
    }

    @Test
    void aLinkOnTheWayIsNoticedWhateverItsCase() throws IOException {
        Files.createDirectories(top.resolve("app\\src"));
        Files.createSymbolicLink(top.resolve("app\\out"), Files.createDirectory(windows.getPath("C:\\elsewhere")));

        assertThat(Checkout.leadsThroughLink(top, "app/OUT/a")).isTrue();
        assertThat(Checkout.leadsThroughLink(top, "app/src/a")).isFalse();
    }

    @Test
    void gitIsGivenForwardSlashes() {
        assertThat(Platform.relative(top, checkout.workspace().resolve("src\\A.java")))
                .isEqualTo("app/src/A.java");
    }
}
