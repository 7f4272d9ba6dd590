package dev.agentbridge.isolation;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.agentbridge.internal.process.StandaloneSupervision;
import dev.agentbridge.isolation.diff.PathScope;
import dev.agentbridge.isolation.git.Checkout;
import dev.agentbridge.model.BridgeException;
import dev.agentbridge.testing.NeedsSh;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

@NeedsSh
class PathScopeTest {
    private static Project project;
    private static Checkout top;

    @BeforeAll
    static void makeProject(@TempDir Path directory) throws IOException {
        project = new Project(directory).startWith("mkdir src 'odd [x]*'; echo a > 'src/[id].ts'");
        top = Checkout.around(project.checkout, project.environment, new StandaloneSupervision());
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            .                 | a/b/c                     | true
            src               | src/a/b                   | true
            ./src/            | src/a/b                   | true
            src               | src2/a                    | false
            src               | lib/src/a                 | false
            new.txt           | new.txt                   | true
            new.txt           | a/new.txt                 | false
            *.md              | README.md                 | true
            *.md              | docs/deep/a.md            | true
            *.md              | a.mdx                     | false
            ./*.md            | docs/a.md                 | false
            src/*.java        | src/A.java                | true
            src/*.java        | src/a/A.java              | false
            src/*.java        | lib/src/A.java            | false
            src/**/*.java     | src/A.java                | true
            src/**/*.java     | src/a/b/A.java            | true
            src/**            | src/a/b                   | true
            mod-*/            | mod-a/b                   | true
            src/[ab].ts       | src/a.ts                  | true
            src/[id].ts       | src/[id].ts               | true
            src/[id].ts       | src/i.ts                  | false
            src/[             | src/a                     | false
            !*.md             | a.md                      | false
            *                 | AGENTS.md                 | false
            *.md              | docs/AGENTS.md            | false
            src               | src/.gitattributes        | false
            AGENTS.md         | AGENTS.md                 | true
            **/AGENTS.md      | docs/AGENTS.md            | true
            .github/workflows | .github/workflows/ci.yml  | true
            .claude           | .claude/settings.json     | true
            .                 | .github/CODEOWNERS        | true
            """)
    void aPatternOwnsWhatItNames(String pattern, String path, boolean owned) {
        assertThat(PathScope.of(top, List.of(pattern)).owns(path)).isEqualTo(owned);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                ".github/workflows/ci.yml",
                ".gitlab-ci.yml",
                "Jenkinsfile",
                ".claude/settings.json",
                ".codex/config.toml",
                "opencode.json",
                ".mcp.json",
                "AGENTS.md",
                "docs/claude.md",
                ".gitmodules",
                "src/.gitattributes"
            })
    void whatCanRunSomethingIsOwnedOnlyByName(String path) {
        assertThat(PathScope.of(top, List.of(".")).owns(path)).isFalse();
        assertThat(PathScope.of(top, List.of(path)).owns(path)).isTrue();
    }

    @Test
    void patternsAreRelativeToAWorkspaceWhoseNameIsNoGlob() {
        PathScope scope = PathScope.of(
                Checkout.around(project.checkout.resolve("odd [x]*"), project.environment, new StandaloneSupervision()),
                List.of("*.md", "lib", "../src/*.ts"));

        assertThat(Stream.of("odd [x]*/a/b.md", "odd [x]*/lib/a", "src/a.ts", "odd x/b.md", "b.md", "lib/a")
                        .filter(scope::owns))
                .containsExactly("odd [x]*/a/b.md", "odd [x]*/lib/a", "src/a.ts");
    }

    @Test
    void aPathOutsideTheRepositoryIsRefused() {
        assertThatThrownBy(() -> PathScope.of(top, List.of("../other")))
                .isInstanceOf(BridgeException.class)
                .hasMessageContaining("outside the repository");
    }
}
