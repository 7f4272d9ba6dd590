package dev.agentbridge.internal.os;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.agentbridge.testing.NeedsSh;
import dev.agentbridge.testing.Polling;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class TrashTest {
    private static final String READ_ONLY =
            "mkdir -p cache/module/inner; touch cache/module/inner/file; chmod -R a-w cache; mkdir shut; touch shut/file; chmod 000 shut";
    // Each turn puts the whole tree under one more folder, so no command needs a long path.
    private static final String TOO_DEEP =
            "name=$(printf %0200d 0); mkdir deep; touch deep/file; for i in $(seq 30); do mkdir outer; mv deep outer/$name; chmod a-w outer/$name; mv outer deep; done";

    @TempDir
    private Path directory;

    @ParameterizedTest
    @ValueSource(strings = {READ_ONLY, TOO_DEEP})
    @NeedsSh
    void aTreeThatRmCannotRemoveIsRemovedWhateverItsSize(String script) throws Exception {
        for (String filler : List.of(
                "",
                "; for folder in a z; do mkdir $folder; (cd $folder; seq 600 | xargs touch); chmod a-w $folder; done")) {
            Trash.remove(tree("tree", script + filler));

            // The larger one is left to a process.
            Polling.until("the removal", () -> Disk.names(directory).isEmpty());
            assertThat(directory).isEmptyDirectory();
        }
    }

    @Test
    @NeedsSh
    void aSweepFinishesWhatWasLeftAndFollowsNoLink(@TempDir Path outside) throws Exception {
        Files.writeString(outside.resolve("file"), "mine");
        tree(".trash-left", READ_ONLY + "; " + TOO_DEEP + "; ln -s '" + outside + "' link");

        Trash.sweep(directory);

        assertThat(directory).isEmptyDirectory();
        assertThat(outside.resolve("file")).hasContent("mine");
    }

    @Test
    void aReadOnlyFileIsRemoved() throws Exception {
        Path tree = Files.createDirectory(directory.resolve("tree"));
        assertThat(Files.createFile(tree.resolve("object")).toFile().setReadOnly())
                .isTrue();

        Trash.remove(tree);

        assertThat(directory).isEmptyDirectory();
    }

    @Test
    @EnabledOnOs(OS.WINDOWS)
    void aJunctionIsRemovedAndItsTargetKept(@TempDir Path outside) throws Exception {
        Files.writeString(outside.resolve("file"), "mine");
        Path junction = Files.createDirectory(directory.resolve("tree")).resolve("junction");
        new ProcessBuilder("cmd", "/c", "mklink", "/j", junction.toString(), outside.toString())
                .start()
                .waitFor();
        assumeTrue(Files.exists(junction.resolve("file")), "this system makes no junctions, as Wine does not");

        assertThat(Links.isLink(junction)).isTrue();
        Trash.remove(directory.resolve("tree"));

        assertThat(directory).isEmptyDirectory();
        assertThat(outside.resolve("file")).hasContent("mine");
    }

    private Path tree(String name, String script) throws Exception {
        Path tree = Files.createDirectory(directory.resolve(name));
        assertThat(new ProcessBuilder("/bin/sh", "-ec", script)
                        .directory(tree.toFile())
                        .start()
                        .waitFor())
                .isZero();
        return tree;
    }
}
