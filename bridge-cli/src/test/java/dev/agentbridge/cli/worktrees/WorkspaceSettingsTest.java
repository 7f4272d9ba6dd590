package dev.agentbridge.cli.worktrees;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentbridge.testing.NeedsSh;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Settings for each repository, from the configuration and from {@code init}. */
@NeedsSh
class WorkspaceSettingsTest {
    private Owner owner;

    @BeforeEach
    void prepare(@TempDir Path directory) throws Exception {
        owner = new Owner(directory);
    }

    @Test
    void theLongestMatchReplacesTheTopLevelAndFlagsBeatBoth() throws Exception {
        Path link = Files.createSymbolicLink(owner.machine.home.resolve("app"), owner.project);
        owner.configure(Map.of(
                "setup",
                List.of("false"),
                "rules",
                List.of(Map.of("allow", "command:top")),
                "workspaces",
                Map.of(
                        owner.machine.root.toString(),
                        Map.of("verify", "false", "rules", List.of(Map.of("allow", "command:outer"))),
                        "~/app/",
                        Map.of(
                                "verify",
                                "test -e src/a",
                                "setup",
                                List.of(),
                                "owns",
                                List.of("src"),
                                "default_agent",
                                "other",
                                "rules",
                                List.of(Map.of("allow", "command:own"))))));

        Owner.Printed task = owner.delegate("mkdir src; touch src/a", "--workspace", link.toString());
        Owner.Printed flagged = owner.delegate("touch b", "--verify", "true", "--owns", "b", "--agent", "shell");

        assertThat(List.of(task.text("/agent"), task.text("/verify/command"), task.text("/request/owns/0")))
                .containsExactly("other", "test -e src/a", "src");
        assertThat(flagged.text("/agent")).isEqualTo("shell");
        assertThat(owner.expect(0, "rules").each("", "/allow")).containsExactly("command:top", "command:own");
    }

    @Test
    void theyKeepTheirMeaningInASubdirectory() throws Exception {
        owner.commit("mkdir -p src/main docs; touch src/main/a docs/b");
        owner.configure(Map.of(
                "workspaces",
                Map.of(
                        owner.project.toString(),
                        Map.of(
                                "setup",
                                List.of("test -e README.md"),
                                "verify",
                                "test -e src/main/new",
                                "owns",
                                List.of("src/main", "pom.xml")))));

        assertThat(owner.delegate("touch main/new", "--workspace", "src").each("/request/owns", ""))
                .containsExactly("main");
        assertThat(owner.run("delegate", "true", "--workspace", "docs")
                        .expect(2)
                        .stderr())
                .contains("holds none of the paths");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "pom.xml | x | mvn -B -q test | 0",
                "build.gradle.kts | x | gradle --no-daemon test | 0",
                "Cargo.toml | x | cargo test | 0",
                "go.mod | x | go test ./... | 0",
                "package.json | {\"scripts\": {\"test\": \"jest\"}, \"devDependencies\": {\"jest\": \"1\"}} | npm test | 1",
                "package.json | { | null | 0",
                "Makefile | x | null | 0"
            })
    void initFindsTheBuild(String file, String content, String verify, int setupCommands) throws Exception {
        owner.machine.commit(file, content);

        Owner.Printed proposal = owner.expect(0, "init", "--yes");

        assertThat(proposal.text("/verify")).isEqualTo(verify);
        assertThat(proposal.json().path("setup")).hasSize(setupCommands);
    }

    @Test
    void initStoresOnlyWhatIsAgreedAndCanBeRunAgain() throws Exception {
        owner.commit("touch pom.xml; printf '#!/bin/sh\\ntest -e made\\n' > mvnw; chmod +x mvnw");
        owner.shell("mkdir ../bin; printf '#!/bin/sh\\nexit 1\\n' > ../bin/bwrap; chmod +x ../bin/bwrap");
        owner.machine.environment.merge("PATH", owner.machine.root + "/bin", (path, first) -> first + ":" + path);
        String configuration = Files.readString(owner.machine.state.resolve("config.json"));

        assertThat(owner.run("init").expect(2).stderr())
                .contains("./mvnw -B -q test", "allow command:./mvnw *", "--yes");
        assertThat(owner.expect(0, "rules").json()).isEmpty();
        owner.expect(0, "init", "--yes");
        owner.expect(0, "rules", "add", "--deny", "command:git push *");
        List<String> sources = owner.expect(0, "rules").each("", "/source");
        owner.expect(0, "init", "--yes");

        assertThat(owner.expect(0, "rules").each("", "/source"))
                .containsExactlyInAnyOrderElementsOf(sources)
                .contains("init", "added by the owner");
        assertThat(owner.status()).isEmpty();
        assertThat(owner.machine.state.resolve("config.json")).hasContent(configuration);
        owner.delegate(7, "touch other");
        assertThat(owner.delegate("touch made", "--apply").text("/apply/outcome"))
                .isEqualTo("applied");
        assertThat(owner.run("init", "--yes", "--workspace", owner.machine.home.toString())
                        .expect(2)
                        .stderr())
                .contains("git init");
    }
}
