package dev.agentbridge.internal.checks;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentbridge.model.Change;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class CheckFilesTest {
    private static final Map<String, String> BEFORE = Map.of(
            "ci/all.sh", "set -e\nCI=1 ./ci/unit.sh\n",
            "Makefile", "SRC = \\\n\tsrc/pager.c\ntest:\n\t@python3 tools/run.py\n",
            "package.json", "{\"scripts\": {\"test\": \"npm run unit\", \"unit\": \"node tools/unit.js\"}}");

    @ParameterizedTest
    @ValueSource(
            strings = {
                "src/test/java/PagerTest.java",
                "core/src/test/resources/page.json",
                "core/pom.xml",
                ".mvn/maven.config",
                "mvnw",
                "build.gradle.kts",
                "gradle/libs.versions.toml",
                "src/integrationTest/kotlin/Pages.kt",
                "src/pager.spec.tsx",
                "src/__snapshots__/pager.snap",
                "jest.config.js",
                ".npmrc",
                "conftest.py",
                "pkg/test_pager.py",
                "pyproject.toml",
                "pager_test.go",
                "pager/testdata/in",
                "go.mod",
                "tests/pager.rs",
                "Cargo.toml",
                ".cargo/config.toml",
                "Makefile",
                "rules.mk"
            })
    void knowsTheConventions(String path) {
        assertThat(among("true", Change.Kind.MODIFIED, path).paths()).containsExactly(path);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "src/main/java/LoadTest.java",
                "src/main/java/test/Pager.java",
                "src/latest.js",
                "README.md",
                "contest.py",
                "src/backtest/engine.py",
                "src/pager.c"
            })
    void leavesTheProductAlone(String path) {
        assertThat(among("make test", Change.Kind.MODIFIED, path).paths()).isEmpty();
    }

    @ParameterizedTest
    @CsvSource(textBlock = """
            sh check.sh, check.sh
            bash -e ci/all.sh, ci/unit.sh
            cd .. && ./check, check
            CI=1 python3 "tools/run.py" -v, tools/run.py
            make test, tools/run.py
            make test, Makefile
            npm test, tools/unit.js
            ./mvnw -q test, mvnw
            """)
    void findsTheScriptsThatACommandRuns(String command, String script) {
        assertThat(among(command, Change.Kind.MODIFIED, script).deletedTestsAndEditedScripts())
                .containsExactly(script);
    }

    @Test
    void aNamedFileIsACheckFileUnlessItIsNew() {
        assertThat(among("diff out expected", Change.Kind.MODIFIED, "expected").paths())
                .containsExactly("expected");
        assertThat(among("test -f out", Change.Kind.ADDED, "out").paths()).isEmpty();
    }

    @Test
    void onlyANewTestLeavesTheCheckAsItWas() {
        assertThat(among("pytest", Change.Kind.ADDED, "tests/test_new.py").onlyAddTests())
                .isTrue();
        assertThat(among("pytest", Change.Kind.ADDED, "tests/conftest.py").onlyAddTests())
                .isFalse();
    }

    @ParameterizedTest
    @CsvSource({
        "{ 1 }, { 2 }, false",
        "#[test], #[test] fn more() {}|#[test], false",
        "== 2, == 1, true",
        "#[test], #[ignore]|#[test], true"
    })
    void noticesAChangeToRustsInlineTests(String old, String now, boolean weakens) {
        String source =
                "fn pages() -> u8 { 1 }\n#[cfg(test)]\nmod tests {\n#[test]\nfn partial() { assert!(pages() == 2) }\n}\n";
        CheckFiles.Texts texts = new CheckFiles.Texts(
                file -> Optional.of(source), file -> Optional.of(source.replace(old, now.replace('|', '\n'))));

        CheckFiles files = CheckFiles.among(
                List.of(new Change("src/lib.rs", Change.Kind.MODIFIED)), "cargo test", "", Set.of(), texts);

        assertThat(files.weakenedInlineTests()).hasSize(weakens ? 1 : 0);
    }

    private static CheckFiles among(String command, Change.Kind kind, String path) {
        return CheckFiles.among(
                List.of(new Change(path, kind)),
                command,
                "",
                Set.of(),
                new CheckFiles.Texts(file -> Optional.ofNullable(BEFORE.get(file)), file -> Optional.empty()));
    }
}
