package dev.agentbridge.cli.worktrees;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentbridge.testing.NeedsSh;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Settings and rules hold in every worktree of a repository, and never lapse without a word. */
@NeedsSh
class SharedSettingsTest {
    private Owner owner;

    @BeforeEach
    void prepare(@TempDir Path directory) throws Exception {
        owner = new Owner(directory);
        owner.commit("mkdir -p app/src; touch app/src/a");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            git worktree add ../hotfix | . | ../hotfix
            git worktree add .trees/hotfix | . | .trees/hotfix
            git worktree add ../a; git worktree add ../b | ../a | ../b
            git clone --bare . ../r.git; cd ../r.git; git worktree add ../a; git worktree add b | ../a | ../r.git/b
            git worktree add ../a; echo 'gitdir: ../project/.git/worktrees/a' > ../a/.git | . | ../a
            git -c protocol.file.allow=always submodule add "$PWD" sub; git -C sub worktree add ../../a | sub | ../a
            """)
    void theyHoldInBothDirectionsAndMeanTheSame(String layout, String one, String other) throws Exception {
        owner.shell(layout);

        for (List<String> way : List.of(List.of(one, other), List.of(other, one))) {
            Path written = owner.project.resolve(way.get(0)).normalize();
            String used = way.get(1) + "/app/src";
            owner.configure(entry(
                    written.resolve("app"),
                    Map.of(
                            "rules",
                            List.of(
                                    Map.of("allow", "edit:src"),
                                    Map.of("deny", "edit:" + written.resolve("app/src/key"))))));
            owner.expect(0, "rules", "add", "--deny", "edit:app/src/lock", "--workspace", way.get(0));

            assertThat(outcomes(used, "edit:a", "edit:../b", "edit:key", "edit:lock"))
                    .containsExactly("allow", "ask", "deny", "deny");

            owner.expect(0, "rules", "remove", "edit:app/src/lock", "--workspace", used);
            assertThat(outcomes(way.get(0) + "/app", "edit:src/lock")).containsExactly("allow");
        }
    }

    @Test
    void whatIsRememberedInAWorktreeOutlastsIt() throws Exception {
        owner.commit("touch go.mod");
        owner.shell("git worktree add ../hotfix");
        String id =
                owner.delegate(3, "ask 'touch a'", "--workspace", "../hotfix").id();
        owner.expect(0, "approve", id, "--remember", "--yes");
        owner.expect(0, "init", "--yes", "--workspace", "../hotfix");
        owner.shell("git worktree remove ../hotfix");

        assertThat(outcomes(".", "command:touch a")).containsExactly("allow");
        assertThat(owner.delegate(7, "touch b", "--no-sandbox").text("/verify/command"))
                .isEqualTo("go test ./...");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "echo 'gitdir: ../project/.git' > .git",
                "ln -s ../project/.git .git",
                "cp ../hotfix/.git .git",
                "ln -s ../hotfix/.git .git",
                "mkdir .git; echo ../../project/.git > .git/commondir; echo $PWD/.git > .git/gitdir"
            })
    void aClaimToBeAWorktreeGainsOnlyTheDenies(String claim) throws Exception {
        owner.expect(0, "rules", "add", "--allow", "command:ls");
        owner.expect(0, "rules", "add", "--deny", "command:rm *");
        owner.shell("git worktree add ../hotfix; mkdir ../other; cd ../other; " + claim);
        owner.expect(0, "rules", "add", "--allow", "command:make", "--workspace", "../other");

        assertThat(outcomes("../other", "command:ls", "command:rm a", "command:make"))
                .containsExactly("ask", "deny", "allow");
        assertThat(outcomes(".", "command:make")).containsExactly("ask");
        assertThat(owner.run("rules", "--workspace", "../other").stderr()).contains("git worktree repair");
    }

    @Test
    void theSettingsOfAFolderThatIsGoneAreNamedUntilTheyAreMovedOrForgotten() throws Exception {
        owner.shell("git clone . ../old; git clone . ../deleted");
        owner.expect(0, "rules", "add", "--deny", "command:rm *", "--workspace", "../old");
        owner.expect(0, "rules", "add", "--deny", "command:ls", "--workspace", "../deleted");
        owner.expect(2, "rules", "forget", "../old");
        owner.shell("mv ../old ../new; rm -rf ../deleted");
        owner.configure(entry(owner.machine.root.resolve("typo"), Map.of("verify", "true")));

        assertThat(owner.delegate("true", "--workspace", "../new").warnings())
                .satisfiesExactly(
                        warning -> assertThat(warning).contains("/old hold nowhere"),
                        warning -> assertThat(warning).contains("/deleted hold nowhere"),
                        warning -> assertThat(warning).contains("/typo hold nowhere"));

        owner.configure(Map.of());
        owner.expect(0, "rules", "move", "../old", "--workspace", "../new");
        owner.expect(0, "rules", "forget", "../deleted");

        assertThat(outcomes("../new", "command:rm a", "command:ls")).containsExactly("deny", "ask");
        assertThat(owner.run("rules").stderr()).isEmpty();
        assertThat(Files.readString(owner.machine.state.resolve("remembered.json")))
                .doesNotContain("/deleted");
    }

    private static Map<String, ?> entry(Path directory, Map<String, ?> settings) {
        return Map.of("workspaces", Map.of(directory.toString(), settings));
    }

    private List<String> outcomes(String workspace, String... requests) throws Exception {
        List<String> outcomes = new ArrayList<>();
        for (String request : requests) {
            outcomes.add(owner.expect(0, "rules", "check", request, "--workspace", workspace)
                    .text("/outcome"));
        }
        return outcomes;
    }
}
