package dev.agentbridge.isolation;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.agentbridge.model.ApplyResult;
import dev.agentbridge.model.Change;
import dev.agentbridge.model.FileDiff;
import dev.agentbridge.testing.NeedsSh;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** Whatever a worktree holds arrives as the same bytes, through an apply and through a patch. */
@NeedsSh
class ContentTest {
    private Project project;

    @BeforeEach
    void makeProject(@TempDir Path directory) throws IOException {
        project = new Project(directory);
    }

    static Stream<Arguments> changes() {
        return Stream.of(
                Arguments.of(
                        "binary files",
                        "printf 'a\\000\\377' > old.bin",
                        "printf 'b\\000\\376' > old.bin; printf '\\000' > new.bin"),
                Arguments.of("Latin-1", "printf 'caf\\351\\n' > a", "printf 'th\\351\\n' >> a"),
                Arguments.of("CRLF", "printf 'a\\r\\nb\\r\\n' > a", "printf 'a\\r\\nc\\r\\nmixed\\n' > a"),
                Arguments.of(
                        "CRLF with autocrlf",
                        "git config core.autocrlf true; printf 'a\\r\\nb\\r\\n' > a",
                        "printf 'c\\r\\n' >> a; printf 'd\\r\\n' > b"),
                Arguments.of(
                        "CRLF committed before autocrlf",
                        "printf 'a\\r\\n' > a; git add a; git config core.autocrlf true",
                        "printf 'c\\r\\n' >> a"),
                Arguments.of(
                        "modes",
                        "echo a > on; echo b > off; chmod +x off",
                        "chmod +x on; chmod -x off; echo c > new; chmod +x new"),
                Arguments.of(
                        "no final newline",
                        "echo a > a; printf b > b; echo c > c",
                        "printf a > a; echo b > b; : > c; : > empty"),
                Arguments.of(
                        "trailing whitespace",
                        "git config apply.whitespace fix; echo a > a",
                        "printf 'b  \\n\\n\\n' >> a"),
                Arguments.of("a file replaced by a directory", "echo a > a", "rm a; mkdir -p a/b; echo c > a/b/c"),
                Arguments.of("a directory replaced by a file", "mkdir -p a/b; echo c > a/b/c", "rm -r a; echo a > a"),
                Arguments.of("a directory's last file deleted", "mkdir -p a/b; echo c > a/b/c; echo d > d", "rm -r a"),
                Arguments.of(
                        "odd names",
                        "echo a > '*'; echo b > 'a b'; echo c > kept",
                        "rm '*'; for name in 'a b' 'café' 'line\nfeed' '-rf' ':(top)x' '\"q\"' 'back\\slash' 'tab\t'; do echo new > \"./$name\"; done"),
                Arguments.of(
                        "the agent's own commits", "echo a > a", "echo b > b; " + Project.COMMIT + "; echo c > c"));
    }

    @ParameterizedTest(name = "{0}")
    @MethodSource("changes")
    void theCheckoutEndsAsTheWorktreeIs(String what, String base, String edits) throws IOException {
        project.startWith(base).agent(edits);
        Map<String, String> expected = Project.contents(project.worktree);
        try (OutputStream patch = Files.newOutputStream(project.root.resolve("patch"))) {
            project.applier().freeze().writePatch(patch);
        }

        project.apply();

        assertThat(Project.contents(project.checkout)).as(what).isEqualTo(expected);
        assertThat(Project.contents(project.worktree)).isEqualTo(expected);
        project.owner(
                "git worktree add -q --detach ../patched; cd ../patched; git apply --index --whitespace=nowarn ../patch");
        assertThat(Project.contents(project.root.resolve("patched")))
                .as("the patch")
                .isEqualTo(expected);
    }

    @Test
    void aPrivateFileStaysPrivate() {
        project.startWith("echo a > a; chmod 600 a").agent("echo b > a");

        project.apply();

        assertThat(project.state()).containsEntry("a", "rw------- b\n");
    }

    @Test
    void unrelatedEditsStayAsTheyAre() {
        project.startWith("echo a > a; echo b > staged; echo c > modified; echo d > deleted")
                .agent("echo agent > a");
        project.owner("echo owner > staged; git add staged; echo owner > modified; rm deleted; echo owner > untracked");

        project.apply();

        assertThat(project.owner("git status --porcelain").lines())
                .containsExactly(" M a", " D deleted", " M modified", "M  staged", "?? untracked");
    }

    @Test
    void whatWasCommittedSinceIsMergedByteForByte() {
        project.startWith("printf '1\\351\\r\\n2\\r\\n3\\r\\n4\\r\\n5' > a")
                .agent("printf 'one\\351\\r\\n2\\r\\n3\\r\\n4\\r\\n5' > a");
        project.ownerCommits("printf '1\\351\\r\\n2\\r\\n3\\r\\n4\\r\\nfive' > a; chmod +x a");

        project.apply();

        assertThat(project.read("a")).isEqualTo("oneé\r\n2\r\n3\r\n4\r\nfive");
        assertThat(project.checkout.resolve("a")).isExecutable();
    }

    @Test
    void aFilterThatTheChangesTurnOnIsUsedForThem() {
        project.startWith(
                        "git config filter.rot.clean 'tr a-mn-z n-za-m'; git config filter.rot.smudge 'tr a-mn-z n-za-m'; echo '*.old filter=rot' > .git/info/attributes; echo a > a")
                .agent("echo '*.new filter=rot' > .gitattributes; echo plain > a.new; echo plain > a.old");

        project.apply(project.applier().owns(List.of(".", ".gitattributes")));

        assertThat(Project.contents(project.checkout)).isEqualTo(Project.contents(project.worktree));
    }

    @Test
    void laterEditsAreNotPartOfWhatWasFrozen() {
        project.startWith("echo a > a").agent("echo frozen > a");
        WorktreeApplier applier = project.applier().freeze();
        project.agent("echo later > a; echo later > b");

        assertThat(applier.apply()).isEqualTo(new ApplyResult.Applied(List.of(new Change("a", Change.Kind.MODIFIED))));
        assertThat(project.read("a")).isEqualTo("frozen\n");
    }

    @Test
    void anIgnoredFileCountsOnlyOnceItIsTracked() {
        project.startWith("echo '*.log' > .gitignore")
                .agent("echo a > loose.log; echo b > added.log; git add -f added.log");

        assertThat(project.applier().freeze().diff())
                .extracting(file -> file.change().path())
                .containsExactly("added.log");
    }

    @Test
    void aDiffCountsLinesAndNamesWhatHunksCannotShow() {
        project.startWith("seq 3 > text; echo a > script; echo private > ../outside")
                .agent(
                        "printf '1\\ntwo\\n3\\n4\\n' > text; chmod +x script; printf '\\000' > binary; ln -s ../outside link; yes | head -c 17000000 > large");

        assertThat(project.applier().freeze().diff())
                .extracting(
                        file -> file.change().path(),
                        FileDiff::added,
                        FileDiff::removed,
                        FileDiff::notes,
                        FileDiff::hunks)
                .containsExactly(
                        tuple("binary", 0, 0, List.of("binary file"), ""),
                        tuple("large", 0, 0, List.of("too large to show"), ""),
                        tuple(
                                "link",
                                1,
                                0,
                                List.of("symbolic link", "mode 120000"),
                                "@@ -0,0 +1 @@\n+../outside\n\\ No newline at end of file\n"),
                        tuple("script", 0, 0, List.of("mode 100644 to 100755"), ""),
                        tuple("text", 2, 1, List.of(), "@@ -1,3 +1,4 @@\n 1\n-2\n+two\n 3\n+4\n"));
    }
}
