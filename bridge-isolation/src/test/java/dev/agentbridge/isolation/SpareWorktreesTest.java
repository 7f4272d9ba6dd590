package dev.agentbridge.isolation;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.agentbridge.internal.os.Trash;
import dev.agentbridge.internal.process.StandaloneSupervision;
import dev.agentbridge.testing.NeedsSh;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.EdgeCasesMode;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.ShrinkingMode;
import net.jqwik.api.lifecycle.BeforeProperty;
import net.jqwik.api.statistics.Statistics;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A reused worktree must be the same as a new one, whatever was done in it. */
@NeedsSh
class SpareWorktreesTest {
    private static final String FILES = """
            mkdir -p a/x/deep b/x 'c d' kept
            for folder in . a a/x a/x/deep b b/x 'c d' kept; do echo "in $folder" > "$folder/f"; echo same > "$folder/g"; done
            printf 'one\\ntwo\\n' > kept/text; ln -s ../f b/x/link; chmod +x a/x/g; echo '*.o' > .gitignore
            mkdir -p ../old/x/deep; echo 'in a/y' > ../old/x/f; echo hidden > ../old/x/deep/h; chmod 777 ../old/x/deep
            """;
    private static final List<String> FOLDERS = List.of(".", "a", "a/x", "a/x/deep", "b/x", "c d");
    private static final List<String> DEEDS = List.of(
            "cp -p f $HOME/was; printf X 1<> f; touch -r $HOME/was f",
            "cp -p f $HOME/was; tr a-z A-Z < $HOME/was > new; touch -r f new; mv new f",
            "echo built > left.o",
            "mkdir -p empty/below",
            "chmod 666 f",
            "chmod u+s g",
            "chmod 0 g",
            "chmod 777 .",
            "chmod 500 .",
            "chmod 0 .",
            "ln -f f $HOME/linked",
            "rm f; ln -s $HOME/old/x/f f",
            "rm f; mkdir f; echo in > f/inner",
            "rm -r x; ln -s $HOME/old/x x",
            "rm f g",
            "mv f swap; mv g f; mv swap g",
            "mv a swap; mv b a; mv swap b",
            "mv a gone; mv $HOME/old a",
            "mkfifo .gitattributes",
            "echo '* text eol=crlf' > .gitattributes",
            "rm -f .git; git init -q",
            "echo more >> f; git add f; git update-index --assume-unchanged f",
            "git update-index --skip-worktree g; echo other > g");
    private static final List<String> NEXT_COMMITS = List.of(
            "", "echo newer > a/x/f", "rm -r a/x", "rm -r b; echo file > b", "chmod -x a/x/g; mkdir e; touch e/f");

    @BeforeEach
    @BeforeProperty
    void requireChangeTimes() throws IOException {
        assumeTrue(
                FileStatus.showsEveryChangeIn(Path.of(System.getProperty("java.io.tmpdir"))),
                "spares are not kept on tmpfs");
    }

    @Provide
    Arbitrary<List<String>> deeds() {
        return Combinators.combine(Arbitraries.of(FOLDERS), Arbitraries.of(DEEDS))
                .as((folder, deed) -> "(cd '" + folder + "' && { " + deed + "; }) || true")
                .list()
                .ofMinSize(1)
                .ofMaxSize(5);
    }

    @Provide
    Arbitrary<String> nextCommit() {
        return Arbitraries.of(NEXT_COMMITS);
    }

    @Property(tries = 50, seed = "20261229", shrinking = ShrinkingMode.BOUNDED, edgeCases = EdgeCasesMode.NONE)
    void nothingThatAnAgentLeftReachesTheNextWorktree(
            @ForAll("deeds") List<String> deeds, @ForAll("nextCommit") String nextCommit) throws IOException {
        Path directory = Files.createTempDirectory("spares");
        try {
            Repository repository = new Repository(directory, FILES);
            Worktree used = repository.create("used");
            Object keptFile = repository.identity(used, "kept/f");
            // The pipes come last, since the script itself would wait on one.
            String script = "export GIT_CEILING_DIRECTORIES=$HOME\n"
                    + deeds.stream()
                            .sorted(Comparator.comparing(deed -> deed.contains("mkfifo")))
                            .collect(Collectors.joining("\n"));
            repository.project.owner("cd ../used\n" + script);
            repository.giveBack(used);

            repository.project.ownerCommits(nextCommit);

            Worktree next = repository.create("next");

            repository.requireSameAsNew(next);
            Statistics.collect(repository.identity(next, "kept/f").equals(keptFile));
            Statistics.coverage(reused -> reused.check(true).percentage(share -> share > 75));
        } finally {
            Trash.remove(directory);
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "git config core.autocrlf true",
                "echo 'text text eol=crlf' > kept/.gitattributes",
                "echo 'text text eol=crlf' > .git/info/attributes",
                "mkdir -p ../.config/git; echo 'text text eol=crlf' > ../.config/git/attributes",
                "echo 'text text eol=crlf' > ../own",
                "echo 'tr a-z A-Z' > ../smudge",
                "git sparse-checkout set a"
            })
    void whatChangesTheBytesOfUnchangedFilesIsHonoured(String change, @TempDir Path directory) throws IOException {
        Repository repository = new Repository(
                directory, FILES + """
                echo cat > ../smudge; git config filter.own.smudge 'sh ~/smudge'; git config filter.own.clean 'tr A-Z a-z'
                echo 'kept/g filter=own' > .gitattributes
                """ + (change.contains("../own") ? "git config core.attributesFile '~/own'" : ""));
        Worktree used = repository.create("used");
        List<String> before = repository.describe(used);
        repository.giveBack(used);
        repository.project.ownerCommits(change);

        Worktree next = repository.create("next");

        assertThat(repository.describe(next)).isNotEqualTo(before);
        repository.requireSameAsNew(next);
    }

    @Test
    void theStockIsBoundedHoldsNothingOfTheAgentsAndIsUnknownToGit(@TempDir Path directory) throws IOException {
        Repository repository = new Repository(directory, FILES);
        List<Worktree> used =
                Stream.of("one", "two", "three").map(repository::create).toList();
        repository.project.owner(
                "for name in one two three; do echo heron | tee -a ../$name/a/x/f > ../$name/b/x/left.o; done");

        used.forEach(repository::giveBack);

        assertThat(repository.project.root.resolve("stock").toFile().list()).hasSize(2);
        assertThat(Project.contents(repository.project.root.resolve("stock")).values())
                .noneMatch(content -> content.contains("heron"));
        assertThat(repository.project.owner("ls .git/worktrees")).isEqualTo("worktree\n");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "echo broken > index",
                "rm index",
                "rm tracked",
                "rm -r files",
                "rm settings",
                "touch files/b/x/left.o",
                "printf X 1<> files/kept/f"
            })
    void aDamagedSpareCostsOnlyTime(String damage, @TempDir Path directory) throws IOException {
        Repository repository = new Repository(directory, FILES);
        repository.giveBack(repository.create("used"));
        repository.project.ownerCommits("rm -r a; (cd ../stock/*-0; " + damage + ")");

        repository.requireSameAsNew(repository.create("next"));
    }

    private static final class Repository {
        final Project project;
        private final Checkout checkout;
        private final SpareWorktrees spares;
        private final Path notes;

        Repository(Path directory, String script) throws IOException {
            project = new Project(directory).startWith(script);
            checkout = Checkout.around(project.checkout, project.environment, new StandaloneSupervision());
            spares = new SpareWorktrees(project.root.resolve("stock"), 2, 1, project.environment);
            notes = project.root.resolve("notes");
        }

        Worktree create(String name) {
            return create(name, spares);
        }

        void giveBack(Worktree worktree) {
            spares.takeBack(worktree, notes);
            worktree.remove();
        }

        void requireSameAsNew(Worktree worktree) {
            assertThat(describe(worktree)).isEqualTo(describe(create("new", SpareWorktrees.NONE)));
        }

        /** Each path's type, mode, number of links, target and content, and git's view of them. */
        List<String> describe(Worktree worktree) {
            return project.owner("cd '" + worktree.root() + "'\n" + """
                            find . ! -path ./.git -printf '%p %y %m %n %l\\n' | sort
                            find . ! -path ./.git -type f -exec cksum {} + | sort
                            git ls-files --stage -v; git status --porcelain --ignored; git rev-parse HEAD^{tree}:kept
                            """).lines().toList();
        }

        Object identity(Worktree worktree, String file) throws IOException {
            return Files.readAttributes(worktree.root().resolve(file), "unix:ino,ctime");
        }

        private Worktree create(String name, SpareWorktrees stock) {
            Worktree worktree = new Worktree(checkout, project.root.resolve(name), stock);
            worktree.create(checkout.head(), notes, warning -> {});
            return worktree;
        }
    }
}
