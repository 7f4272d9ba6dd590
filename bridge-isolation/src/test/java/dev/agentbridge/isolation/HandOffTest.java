package dev.agentbridge.isolation;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertThrows;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.agentbridge.Rerun;
import dev.agentbridge.isolation.ScriptedOwner.Ending;
import dev.agentbridge.model.Autonomy;
import dev.agentbridge.model.BridgeException;
import dev.agentbridge.model.Change;
import dev.agentbridge.model.Isolation;
import dev.agentbridge.model.Obstacle;
import dev.agentbridge.model.Task;
import dev.agentbridge.testing.NeedsSh;
import java.io.IOException;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A task travels from a runner's shallow clone to the owner's own, in a file that nobody trusts. */
@NeedsSh
class HandOffTest {
    private static final ObjectMapper JSON = new ObjectMapper();

    private ScriptedOwner owner;
    private ScriptedOwner runner;
    private Path file;

    @BeforeEach
    void makeMachines(@TempDir Path directory) throws Exception {
        owner = new ScriptedOwner(directory.resolve("owner"));
        owner.commit("mkdir src lib; seq 9 > src/a; echo b > lib/b");
        runner = new ScriptedOwner(directory.resolve("runner"));
        runner.replaceProject("git clone -q --depth 1 'file://" + owner.project + "' project");
        file = directory.resolve("task.zip");
    }

    @AfterEach
    void closeBridges() {
        owner.close();
        runner.close();
    }

    @Test
    void theChangesMergeWithWhatTheOwnerHasCommittedSince() throws Exception {
        Task first = runner.runWell("echo agent >> src/a");
        owner.commit("seq 0 9 > src/a");

        owner.applyWell(handOver(
                runner.runWell(runner.request("printf '\\000\\377' > binary").from(first.id()))));

        assertThat(owner.project.resolve("src/a")).hasContent(owner.shell("seq 0 9; echo agent"));
        assertThat(owner.project.resolve("binary")).hasBinaryContent(new byte[] {0, -1});
    }

    @Test
    void aShallowCloneCanImport() throws Exception {
        owner.bridge.tasks().exportTo(owner.runWell("touch a").id(), file);

        runner.applyWell(runner.bridge.tasks().importFrom(file, runner.project));

        assertThat(runner.status()).containsExactly("?? a");
    }

    @Test
    void theWorkspaceAndItsOwnedPathsMoveToTheOtherClone() throws Exception {
        Task task = handOver(runner.run(
                Ending.HELD_BY_CHECKS,
                runner.request("touch a2 a3 ../lib/c")
                        .workspace(runner.project.resolve("src"))
                        .owns(List.of("../lib", runner.project + "/src/a2"))));

        assertThat(task.request().workspace().toString())
                .isEqualTo(owner.project.resolve("src").toString());
        assertThat(task.outOfScope()).containsExactly("src/a3");
    }

    @Test
    void aTaskThatRanInPlaceIsRerunInAWorktree() throws Exception {
        Task task = handOver(runner.run(
                Ending.NEEDS_APPROVAL, runner.request("ask 'touch a'").isolation(Isolation.NONE)));

        assertThat(owner.approve(Ending.WELL, task.id(), Rerun.withDefaults()).changes())
                .extracting(Change::path)
                .containsExactly("a");
        assertThat(owner.status()).isEmpty();
    }

    @Test
    void noSecretLeavesInTheRequestTheResultOrTheLogs() throws Exception {
        runner.export(Map.of("SHELL_AGENT_API_KEY", "dummy-key-for-a-test"));
        export(runner.runWell("echo said dummy-key-for-a-test; echo logged $SHELL_AGENT_API_KEY >&2"));

        try (FileSystem zip = FileSystems.newFileSystem(file)) {
            assertThat(Files.readString(zip.getPath("task.json")))
                    .contains("said")
                    .doesNotContain("dummy-key");
            assertThat(Files.readString(zip.getPath("stdout.log")))
                    .contains("said")
                    .doesNotContain("dummy-key");
            assertThat(Files.readString(zip.getPath("stderr.log")))
                    .contains("logged")
                    .doesNotContain("dummy-key");
        }
    }

    @Test
    void anImportOfAnEarlierReleaseIsRerunWithoutItsUnseenOptions() throws Exception {
        Task task = handOver(runner.run(Ending.NEEDS_APPROVAL, runner.request("ask 'touch a'")));
        Path record = owner.machine.state.resolve("tasks/" + task.id() + ".json");
        String stored = Files.readString(record);
        assertThat(stored).contains("\"autonomy\":\"auto\"");
        Files.writeString(record, stored.replace("\"autonomy\":\"auto\"", "\"autonomy\":\"full\""));

        assertThat(owner.approve(Ending.WELL, task.id(), Rerun.withDefaults())
                        .request()
                        .autonomy())
                .isEqualTo(Autonomy.AUTO);
    }

    @Test
    void theOwnersVerifyCommandHoldsForAFileThatHasNone() throws Exception {
        owner.configure(Map.of("workspaces", Map.of(owner.project.toString(), Map.of("verify", "test -e good"))));

        assertThat(owner.refusalOf(handOver(runner.runWell("touch bad")))).containsExactly(Obstacle.Kind.VERIFY_FAILED);
        owner.applyWell(handOver(runner.runWell("touch good")));
    }

    @Test
    void aDamagedFileSaysWhatToDoAndLeavesNothing() throws Exception {
        export(runner.runWell("seq 1000 > a"));
        byte[] whole = Files.readAllBytes(file);
        byte[] flipped = whole.clone();
        flipped[200] = (byte) ~flipped[200];

        for (byte[] damaged :
                List.of(new byte[0], "<html>".getBytes(UTF_8), Arrays.copyOf(whole, whole.length / 2), flipped)) {
            Files.write(file, damaged);
            assertThat(refusedImport()).contains("damaged", "export it again");
        }
        for (String part : List.of("task.json", "changes.bundle")) {
            for (UnaryOperator<byte[]> damage : List.<UnaryOperator<byte[]>>of(
                    bytes -> new byte[0],
                    bytes -> new byte[] {-1, -2, 0},
                    bytes -> Arrays.copyOf(bytes, bytes.length - 30))) {
                Files.write(file, whole);
                editPart(part, damage);
                assertThat(refusedImport()).as(part).contains("damaged", "export it again");
            }
        }
        Files.delete(file);
        assertThat(refusedImport()).contains("check the path");
    }

    @Test
    void aManifestWithAnImpossibleValueIsRefused() throws Exception {
        export(runner.runWell("touch a"));
        byte[] whole = Files.readAllBytes(file);

        for (String edit : List.of(
                "/task id ../../outside",
                "/task status running",
                "/task status unheard-of",
                "/task created_at yesterday",
                "/task request none",
                "/task candidates none",
                "/task/request model --flag",
                "/task/request timeout_ms never",
                "/changes base HEAD",
                "/changes commit --all",
                "/changes commit " + "1".repeat(40),
                "/changes prefix ../",
                "/changes prefix .git/")) {
            String[] words = edit.split(" ", 3);
            Files.write(file, whole);
            editManifest(manifest -> manifest.withObject(words[0]).put(words[1], words[2]));

            assertThat(refusedImport()).as(edit).contains("export it again");
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {".git", ".."})
    void changesThatNameGitsOwnFolderOrAParentAreRefused(String name) throws Exception {
        export(runner.runWell("touch a"));
        String commit = runner.shell("""
            tree=$(printf '040000 tree %%s\\t%s\\n' $(git rev-parse HEAD:src) | git mktree)
            git branch odd $(git -c user.name=Runner -c user.email=runner@localhost commit-tree -p HEAD -m odd $tree)
            git bundle create -q ../odd.bundle HEAD..odd
            git rev-parse odd
            """.formatted(name));
        byte[] bundle = Files.readAllBytes(runner.machine.root.resolve("odd.bundle"));
        editPart("changes.bundle", bytes -> bundle);
        editManifest(manifest -> manifest.withObject("/changes").put("commit", commit.strip()));

        assertThat(refusedImport()).contains("damaged", "invalid path");
    }

    @Test
    void aFileThatUnpacksPastTheLimitNamesIt() throws Exception {
        export(runner.runWell("touch a"));
        editPart("stdout.log", bytes -> new byte[1 << 20]);
        owner.configure(Map.of("limits", Map.of("import_bytes", 1 << 20)));

        assertThat(Files.size(file)).isLessThan(1 << 16);
        assertThat(refusedImport()).contains("limits.import_bytes");
    }

    @Test
    void aManifestPastItsLimitsNamesThem() throws Exception {
        export(runner.runWell("touch a"));
        editManifest(manifest -> manifest.withObject("/task").put("response", "x".repeat(30 << 20)));
        assertThat(refusedImport()).contains("task.json is past the limit", "limits.request_bytes");

        editPart("task.json", bytes -> ("[" + "{},".repeat(3_000_000) + "{}]").getBytes(UTF_8));
        assertThat(refusedImport()).contains("limit of 200000 values");
    }

    @Test
    void aManifestWithAFloodOfFaultyPathsNamesTheLimit() throws Exception {
        export(runner.runWell("touch a"));
        editManifest(manifest ->
                manifest.withObject("/task/request").set("owns", JSON.valueToTree(Collections.nCopies(190_000, ""))));

        assertThat(refusedImport()).contains("limits.owned_paths");
    }

    @Test
    void onlyAVerifyThatFailedOnTheRunnerIsAWarning() throws Exception {
        assertThat(handOver(runner.runWell(runner.request("touch a").verify("true")))
                        .warnings())
                .isEmpty();
        assertThat(handOver(runner.run(
                                Ending.HELD_BY_CHECKS, runner.request("touch a").verify("false")))
                        .warnings())
                .singleElement()
                .asString()
                .startsWith("on the exporting machine, the verify command");
    }

    @Test
    void otherEntriesAreNeverUnpacked() throws Exception {
        export(runner.runWell("touch a"));
        Path original = Files.move(file, file.resolveSibling("original.zip"));
        try (FileSystem zip = FileSystems.newFileSystem(original);
                ZipOutputStream out = new ZipOutputStream(Files.newOutputStream(file))) {
            for (String name : List.of("task.json", "changes.bundle")) {
                out.putNextEntry(new ZipEntry(name));
                Files.copy(zip.getPath(name), out);
            }
            out.putNextEntry(new ZipEntry("../../stray"));
        }

        owner.bridge.tasks().importFrom(file, owner.project);

        assertThat(owner.shell("find .. -name stray")).isEmpty();
    }

    private void export(Task task) throws IOException {
        runner.bridge.tasks().exportTo(task.id(), file);
    }

    private Task handOver(Task task) throws IOException {
        export(task);
        return owner.bridge.tasks().importFrom(file, owner.project);
    }

    private String refusedImport() throws Exception {
        BridgeException refusal =
                assertThrows(BridgeException.class, () -> owner.bridge.tasks().importFrom(file, owner.project));
        assertThat(refusal.code()).isEqualTo(BridgeException.Code.INVALID_IMPORT);
        assertThat(owner.bridge.tasks().list()).isEmpty();
        assertThat(owner.shell("git for-each-ref refs/agent-bridge")).isEmpty();
        return refusal.getMessage();
    }

    private void editManifest(Consumer<ObjectNode> edit) throws IOException {
        try (FileSystem zip = FileSystems.newFileSystem(file)) {
            ObjectNode manifest = (ObjectNode) JSON.readTree(Files.readString(zip.getPath("task.json")));
            edit.accept(manifest);
            Files.writeString(zip.getPath("task.json"), manifest.toString());
        }
    }

    private void editPart(String name, UnaryOperator<byte[]> edit) throws IOException {
        try (FileSystem zip = FileSystems.newFileSystem(file)) {
            Files.write(zip.getPath(name), edit.apply(Files.readAllBytes(zip.getPath(name))));
        }
    }
}
