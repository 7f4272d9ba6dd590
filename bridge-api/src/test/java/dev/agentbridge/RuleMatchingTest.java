package dev.agentbridge;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentbridge.model.BridgeException;
import dev.agentbridge.model.Grant;
import dev.agentbridge.model.Rule;
import dev.agentbridge.model.RuleVerdict;
import dev.agentbridge.testing.TestLinks;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What rules say about requests. */
class RuleMatchingTest {
    @AutoClose
    private final Bench bench = new Bench();

    private final Path project = bench.directory("project/.git").getParent();

    @ParameterizedTest
    @CsvSource(delimiter = '¦', quoteCharacter = '§', textBlock = """
            git status                      ¦ ALLOW
            git  'status' -s 2>&1 | wc -l   ¦ ALLOW
            wc -l more                      ¦ ASK
            gitk                            ¦ ASK
            ./git status                    ¦ ASK
            git status; touch x             ¦ ASK
            git status > x                  ¦ ASK
            ls *.java                       ¦ ALLOW
            ls '*.java'                     ¦ ASK
            git commit -m 'then push it'    ¦ ALLOW
            git add *.java                  ¦ ALLOW
            git stash list                  ¦ ALLOW
            git stash                       ¦ DENY
            git push                        ¦ DENY
            git status && git "push" -f > x ¦ DENY
            X=1 /usr/bin/git push           ¦ DENY
            git log $(git push)             ¦ DENY
            if true; then git push; fi      ¦ DENY
            git -C . push                   ¦ ASK
            git {push,}                     ¦ ASK
            git pus[h]                      ¦ ASK
            git rebase -x 'git push'        ¦ ASK
            git log --output=f              ¦ ASK
            git log --output-indicator-new=x ¦ ALLOW
            """)
    void commandsAreMatchedByTheirWords(String command, RuleVerdict.Outcome outcome) {
        RuleBook rules = with(
                Rule.allow("command:git *"),
                Rule.allow("command:wc -l"),
                Rule.allow("command:ls *.java"),
                Rule.deny("command:git push *"),
                Rule.deny("command:git stash"));

        assertThat(rules.check(project, Grant.command(command)).outcome()).isEqualTo(outcome);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '¦', quoteCharacter = '§', textBlock = """
            CI=1 sh check.sh                ¦ ALLOW ¦ 1
            CI='1'  sh check.sh             ¦ ALLOW ¦ 1
            sh check.sh CI=1                ¦ ALLOW ¦ 1
            CI=2 sh check.sh                ¦ ASK   ¦ 0
            X=1 CI=1 sh check.sh            ¦ ASK   ¦ 0
            'CI=1' sh check.sh              ¦ ASK   ¦ 0
            CI\\=1 sh check.sh              ¦ ASK   ¦ 0
            CI=$X sh check.sh               ¦ ASK   ¦ 0
            CI=1; sh check.sh               ¦ ASK   ¦ 0
            CI=1 :; ls                      ¦ ASK   ¦ 0
            PATH=. ls                       ¦ ASK   ¦ 0
            CI=1 git log --output=f         ¦ ASK   ¦ 0
            CI=1 git push                   ¦ DENY  ¦ 1
            CI=1 git -C . push              ¦ ASK   ¦ 1
            PAGER='git push' git log        ¦ ASK   ¦ 1
            make                            ¦ ALLOW ¦ 1
            A=1 LIVE=1 make all             ¦ DENY  ¦ 1
            env LIVE=1 make                 ¦ ASK   ¦ 1
            export LIVE=1; make             ¦ ASK   ¦ 1
            """)
    void aLiteralAssignmentIsPartOfTheCommand(String command, RuleVerdict.Outcome outcome, int rulesNamed) {
        RuleVerdict verdict = with(
                        Rule.allow("command:*"),
                        Rule.allow("command:CI=1 sh check.sh"),
                        Rule.allow("command:CI=1 git *"),
                        Rule.allow("command:PAGER='git push' git *"),
                        Rule.deny("command:git push *"),
                        Rule.deny("command:LIVE=1 make *"))
                .check(project, Grant.command(command));

        assertThat(verdict.outcome()).isEqualTo(outcome);
        assertThat(verdict.rules()).hasSize(rulesNamed);
    }

    @ParameterizedTest
    @CsvSource({
        "edit:src/a/B.java, ALLOW",
        "edit:srcs/B.java, ASK",
        "read:src/B.java, ASK",
        "edit:src/../pom.xml, ASK",
        "edit:src/out/x, ASK",
        "edit:src/broken, ASK",
        "edit:src/a/deps.lock, DENY",
        "edit:deps.lock, DENY",
        "edit:src/alias, DENY",
        "read:~/specs/a.md, ALLOW",
        "read:~/specs/a/b.md, ASK",
        "host:A.Example.org., ALLOW",
        "host:example.org, ASK",
        "host:badexample.org, ASK",
        "host:ads.example.org, DENY",
        "tool:notes/stamp, ALLOW",
        "tool:mcp__notes__stamp, ALLOW",
        "tool:notes/erase, DENY",
        "tool:other/stamp, ASK"
    })
    void pathsHostsAndToolsAreMatchedByWhatTheyAre(String request, RuleVerdict.Outcome outcome) throws IOException {
        Path source = bench.directory("project/src");
        switch (request) {
            case "edit:src/out/x" -> TestLinks.create(source.resolve("out"), bench.home);
            case "edit:src/broken" -> TestLinks.create(source.resolve("broken"), bench.home.resolve("missing"));
            case "edit:src/alias" ->
                TestLinks.create(source.resolve("alias"), Files.createFile(source.resolve("real.lock")));
            default -> {}
        }
        RuleBook rules = with(
                Rule.allow("edit:src/"),
                Rule.deny("edit:**/*.lock"),
                Rule.allow("read:~/specs/*.md"),
                Rule.allow("host:*.example.org"),
                Rule.deny("host:ads.example.org"),
                Rule.allow("tool:notes/*"),
                Rule.deny("tool:mcp__notes__erase"));

        assertThat(rules.check(project, Grant.parse(request)).outcome()).isEqualTo(outcome);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "git status",
                "dir:/x",
                "command:",
                "command:a | b",
                "command:a > f",
                "command:CI=1",
                "command:CI=1 *",
                "command:CI=~ a",
                "command:git * status",
                "command:npm run test:*",
                "command:a\nb",
                "host:a.example.org:443",
                "host:*",
                "edit:../x",
                "tool:a b"
            })
    void aRuleThatWouldNotMeanWhatItSeemsToIsRefused(String pattern) {
        RuleBook rules = with();

        assertThat(Bench.refusal(BridgeException.Code.INVALID_REQUEST, () -> rules.add(project, Rule.deny(pattern))))
                .contains("must be");
        assertThat(rules.all()).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "bash -c 'cd '$PWD' && git push'",
                "cat <<A\nA\ncat <<B\nB\ncat <<C\nC\ncat <<D\nD\ngit push",
                "env X=1 git push",
                "git $verb"
            })
    void aWrappedDenyIsNamedAsADoubt(String command) {
        RuleVerdict verdict = with(Rule.deny("command:git push *")).check(project, Grant.command(command));

        assertThat(verdict.outcome()).isEqualTo(RuleVerdict.Outcome.ASK);
        assertThat(verdict.rules()).hasSize(1);
    }

    @Test
    void aLinkInPlaceOfAnAllowedPathOpensNothing() throws IOException {
        Path link = TestLinks.create(bench.root.resolve("out"), bench.directory("secret"));

        assertThat(with(Rule.allow("edit:" + link))
                        .check(project, Grant.edit(link + "/key"))
                        .outcome())
                .isEqualTo(RuleVerdict.Outcome.ASK);
        assertThat(with(Rule.deny("edit:" + link))
                        .check(project, Grant.edit(bench.root + "/secret/key"))
                        .outcome())
                .isEqualTo(RuleVerdict.Outcome.DENY);
    }

    @Test
    void anEndlessPathIsNeverAllowed() {
        assertThat(with(Rule.allow("edit:."))
                        .check(project, Grant.edit("a/".repeat(50_000)))
                        .outcome())
                .isEqualTo(RuleVerdict.Outcome.ASK);
    }

    @Test
    void onlyAChangeIntoTheTasksOwnDirectoryNeedsNoRule() {
        RuleBook rules = with(Rule.allow("command:ls"));

        assertThat(Stream.of(project, bench.home)
                        .map(directory -> rules.check(project, Grant.command("cd '" + directory + "' && ls"))
                                .outcome()))
                .containsExactly(RuleVerdict.Outcome.ALLOW, RuleVerdict.Outcome.ASK);
    }

    private RuleBook with(Rule... rules) {
        return bench.open(builder -> {
                    Stream.of(rules).forEach(builder::rule);
                    return builder;
                })
                .rules();
    }
}
