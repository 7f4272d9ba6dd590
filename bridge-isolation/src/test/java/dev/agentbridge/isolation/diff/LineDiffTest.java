package dev.agentbridge.isolation.diff;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.agentbridge.isolation.Project;
import dev.agentbridge.model.FileDiff;
import dev.agentbridge.model.Obstacle;
import dev.agentbridge.testing.NeedsSh;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Files so long that git compares them. */
@NeedsSh
class LineDiffTest {
    private static final String LONG_FILE = "seq -f 'line %g' 6000 > long\n";

    @ParameterizedTest
    @ValueSource(
            strings = {
                "perl -pi -e 's/line/row/ if $. > 10 && $. % 2' long",
                "perl -ni -e 'print unless $. == 11 || eof; print qq(new\\n) if $. == 3000' long",
                "perl -pi -e 'print qq(@@ -1 +1 @@\\r@@ -5,2 +5,2 @@\\n) if $. == 11' long; printf 'no ending' >> long",
                "perl -pi -e 's/.*/same/ if $. > 10' long"
            })
    void theHunksRebuildTheFileAndItMergesWithAnEditBesideThem(String edit, @TempDir Path directory)
            throws IOException {
        Project project = new Project(directory)
                .startWith(LONG_FILE + "git config diff.interHunkContext 9; git config diff.external false");
        project.agent(edit);
        String agents = Files.readString(project.worktree.resolve("long"));

        FileDiff diff = project.applier().freeze().diff().get(0);

        Files.write(project.root.resolve("patch"), ("--- a/long\n+++ b/long\n" + diff.hunks()).getBytes(UTF_8));
        assertThat(project.owner("git apply ../patch; git diff --numstat"))
                .isEqualTo(diff.added() + "\t" + diff.removed() + "\tlong\n");
        assertThat(project.read("long")).isEqualTo(agents);

        project.ownerCommits("git checkout -q long; perl -pi -e 'print qq(by the owner\\n) if $. == 1' long");
        project.apply();
        assertThat(project.read("long")).isEqualTo("by the owner\n" + agents);
    }

    @Test
    void editsThatOverlapConflict(@TempDir Path directory) throws IOException {
        Project project = new Project(directory).startWith(LONG_FILE);
        project.agent("perl -pi -e 's/line/row/ if $. % 100 == 1' long");
        project.ownerCommits("perl -pi -e 's/line/own/ if $. == 50 || $. == 5901' long");

        assertThat(project.refusal()).isEqualTo(Map.of(Obstacle.Kind.CONFLICT, List.of("long")));
    }

    @Test
    void aMethodThatBothSidesAddedIsThereOnce(@TempDir Path directory) throws IOException {
        String addMethod = "perl -pi -e 'print qq(void shared() {\\n}\\n\\n\\@Test\\n) if /void m900[(]/' long";
        Project project =
                new Project(directory).startWith("printf '@Test\\nvoid m%s() {\\n}\\n\\n' $(seq 1000) > long");
        project.agent("perl -pi -e 'print qq(import more;\\n) if $. == 1' long; " + addMethod);
        project.ownerCommits(addMethod);

        project.apply();

        assertThat(project.read("long")).startsWith("import more;").containsOnlyOnce("shared");
    }
}
