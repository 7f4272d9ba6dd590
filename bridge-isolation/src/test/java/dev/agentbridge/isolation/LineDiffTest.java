package dev.agentbridge.isolation;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.agentbridge.model.FileDiff;
import dev.agentbridge.model.Obstacle;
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
class LineDiffTest {
    private static final String LONG_FILE = "seq -f 'line %g' 6000 > long\n";

    @ParameterizedTest
    @ValueSource(
            strings = {
                "sed -i '11~2s/line/row/' long",
                "sed -i -e '11d' -e '3000a new' -e '$d' long",
                "sed -i '11i @@ -1 +1 @@\\r@@ -5,2 +5,2 @@' long; printf 'no ending' >> long",
                "sed -i '11,$s/.*/same/' long"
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

        project.ownerCommits("git checkout -q long; sed -i '1i by the owner' long");
        project.apply();
        assertThat(project.read("long")).isEqualTo("by the owner\n" + agents);
    }

    @Test
    void editsThatOverlapConflict(@TempDir Path directory) throws IOException {
        Project project = new Project(directory).startWith(LONG_FILE);
        project.agent("sed -i '1~100s/line/row/' long");
        project.ownerCommits("sed -i -e '50s/line/own/' -e '5901s/line/own/' long");

        assertThat(project.refusal()).isEqualTo(Map.of(Obstacle.Kind.CONFLICT, List.of("long")));
    }

    @Test
    void aMethodThatBothSidesAddedIsThereOnce(@TempDir Path directory) throws IOException {
        String addMethod = "sed -i '/void m900(/i void shared() {\\n}\\n\\n@Test' long";
        Project project =
                new Project(directory).startWith("printf '@Test\\nvoid m%s() {\\n}\\n\\n' $(seq 1000) > long");
        project.agent("sed -i '1i import more;' long; " + addMethod);
        project.ownerCommits(addMethod);

        project.apply();

        assertThat(project.read("long")).startsWith("import more;").containsOnlyOnce("shared");
    }
}
