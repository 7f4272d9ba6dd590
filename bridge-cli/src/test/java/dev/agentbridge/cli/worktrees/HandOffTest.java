package dev.agentbridge.cli.worktrees;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.agentbridge.AgentBridge;
import dev.agentbridge.model.TaskRequest;
import dev.agentbridge.testing.Machine;
import dev.agentbridge.testing.NeedsSh;
import java.io.IOException;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Consumer;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A task travels from a runner's shallow clone to the owner's own, in a file that nobody trusts. */
@NeedsSh
class HandOffTest {
    private static final ObjectMapper JSON = new ObjectMapper();

    private Owner owner;
    private Owner runner;
    private Path file;

    @BeforeEach
    void makeMachines(@TempDir Path directory) throws Exception {
        owner = new Owner(directory.resolve("owner"));
        owner.commit("mkdir src lib; seq 9 > src/a; echo b > lib/b");
        runner = new Owner(directory.resolve("runner"));
        runner.replaceProject("git clone -q --depth 1 'file://" + owner.project + "' project");
        file = directory.resolve("task.zip");
    }

    @Test
    void aRefusedTaskIsContinuedAndAppliedInAnotherClone() throws Exception {
        Owner.Printed task = handOver(runner.delegate(3, "echo run >> runs; echo working; ask \"touch $PWD/built\""));

        assertThat(task.text("/workspace")).isEqualTo(owner.project.toString());
        assertThat(task.text("/response")).isEqualTo("working");
        assertThat(owner.expect(0, "approvals").each("", "/id")).containsExactly(task.id());
        assertThat(owner.run("diff", task.id()).expect(0).stdout()).contains("+run");
        assertThat(owner.run("show", task.id(), "--log").expect(0).stdout()).contains("line working", "done");

        Machine.Result approved = owner.run("approve", task.id(), "--yes", "--continue", "--apply")
                .expect(0);

        assertThat(approved.stderr()).as("the request that will run").contains("echo run >> runs; echo working");
        assertThat(owner.status()).containsExactly("?? built", "?? runs");
        assertThat(owner.project.resolve("runs")).hasContent("run\nrun");
    }

    @Test
    void importingAgainChangesNothingAndUndoesNoDecision() throws Exception {
        Owner.Printed task = handOver(runner.delegate(3, "touch a; ask true"));
        owner.expect(0, "dismiss", task.id(), "--yes");
        owner.apply(task);
        Owner.Printed settled = owner.expect(0, "show", task.id());

        assertThat(owner.expect(0, "import", file.toString())).isEqualTo(settled);
        assertThat(owner.expect(0, "tasks").json()).hasSize(1);
    }

    @Test
    void aFileBringsNoGrantProfileDecisionOptionOrScope() throws Exception {
        Owner.Printed granted = runner.expect(
                0, "approve", runner.delegate(3, "ask 'touch wide'").id(), "--yes");
        JsonNode option = runner.delegate(3, "ask 'touch wide'").json().at("/approval/options");
        export(runner.delegate(3, "touch AGENTS.md; ask 'touch a'"));
        editManifest(manifest -> {
            ObjectNode task = manifest.withObject("/task");
            task.put("approval", "dismissed")
                    .put("applied_at", "2020-01-01T00:00:00Z")
                    .put("agent", "other");
            task.set("grants", granted.json().get("grants"));
            task.set("options", option);
            task.set("granted_so_far", option);
            task.putArray("out_of_scope");
            task.putArray("changes");
            task.withObject("/request").put("agent", "other");
            task.withObject("/candidates/0")
                    .put("name", "other")
                    .withObject("/settings")
                    .put("executable", "/usr/bin/false");
        });

        Owner.Printed task = owner.expect(0, "import", file.toString());

        assertThat(task.text("/agent")).isEqualTo("shell");
        assertThat(task.text("/approval/state")).isEqualTo("pending");
        assertThat(task.each("/approval/options", "/grant")).containsExactly("command:touch a");
        assertThat(task.json().get("grants")).isEmpty();
        assertThat(task.each("/out_of_scope", "")).containsExactly("AGENTS.md");
        assertThat(owner.expect(0, "decisions").json()).isEmpty();
        assertThat(owner.refusalOf(task)).containsExactly("out_of_scope");
        owner.expect(7, "approve", task.id(), "--yes", "--grant", "command:touch wide");
        assertThat(owner.expect(7, "approve", task.id(), "--yes").changes()).containsExactly("AGENTS.md", "a");
    }

    @Test
    void aFileBringsOnlyTheOptionsThatAreShown() throws Exception {
        String script = "touch a; echo @done; exit";
        String options =
                "--timeout 200h --idle-timeout 100h --autonomy full --wait-for-quota 120h --wait-for-approval 90h"
                        + " --no-sandbox --include-uncommitted --key k --agent other"
                        + " --model m1 --effort high --repair 1 --context c1 --criterion c2 --label a=b --owns a --verify true";
        export(runner.delegate(script, options.split(" ")));

        assertThat(owner.run("import", file.toString()).expect(0).stdout())
                .contains("m1", "high", "up to 1", "c1", "c2", "a=b", "true");
        try (AgentBridge bridge = owner.open()) {
            assertThat(bridge.tasks().list().get(0).request())
                    .isEqualTo(TaskRequest.builder(script)
                            .workspace(owner.project)
                            .model("m1")
                            .effort("high")
                            .repair(1)
                            .context("c1")
                            .criteria(List.of("c2"))
                            .label("a", "b")
                            .owns(List.of("a"))
                            .verify("true")
                            .build());
        }
    }

    @Test
    void anImportedVerifyCommandRunsOnlyOnceTheOwnerGivesIt() throws Exception {
        String verify = "touch \"$HOME/verified\"";
        Owner.Printed task = handOver(runner.delegate(3, "ask 'touch a'", "--verify", verify));

        Owner.Printed rerun = owner.expect(7, "approve", task.id(), "--yes", "--apply");

        assertThat(rerun.each("/apply/obstacles", "/kind")).containsExactly("verify_untrusted");
        assertThat(owner.run("apply", rerun.id(), "--check").expect(7).stdout()).contains(verify);
        owner.delegate("true", "--from", rerun.id());
        assertThat(owner.machine.home.resolve("verified")).doesNotExist();

        owner.expect(0, "apply", rerun.id(), "--verify", verify);
        assertThat(owner.machine.home.resolve("verified")).exists();
    }

    @Test
    void aMissingBaseCommitSaysWhatToFetch() throws Exception {
        runner.commit("touch unpushed");
        String base = runner.shell("git rev-parse HEAD").strip();
        export(runner.delegate("touch a"));

        assertThat(refusedImport()).contains("git fetch origin " + base);

        owner.shell("git remote add origin '" + runner.project + "'; git fetch -q origin " + base);
        assertThat(owner.expect(0, "import", file.toString()).changes()).containsExactly("a");
    }

    @Test
    void anExportReplacesNeitherAPipeNorALink() throws Exception {
        String id = runner.delegate("touch a").id();
        runner.shell("mkfifo ../pipe; touch '" + file + "'; ln -s '" + file + "' ../link");

        assertThat(runner.expect(2, "export", id, "--output", "../pipe").text("/error/message"))
                .contains("is no export");
        runner.expect(0, "export", id, "--output", "../link");

        runner.shell("test -p ../pipe; test -L ../link");
        assertThat(owner.expect(0, "import", file.toString()).id()).isEqualTo(id);
    }

    @Test
    void aNewerFormatAsksForAnUpgrade() throws Exception {
        export(runner.delegate("touch a"));
        editManifest(manifest -> manifest.put("format", 99));

        assertThat(owner.expect(1, "import", file.toString()).text("/error/message"))
                .contains("upgrade");
    }

    @Test
    void agentTextIsInertOnAJobPageAndInALog() throws Exception {
        String script =
                "printf '```\\n<img src=x> @everyone\\n::error::forged\\n ##[group]forged\\n'; touch '`[link](x)'";

        Machine.Result run = runner.run("delegate", script).expect(0);
        String id = runner.expect(0, "tasks").text("/0/id");
        String page = runner.run("show", id, "--markdown").expect(0).stdout();

        assertThat(page)
                .contains("````text\n```\n<img src=x> @everyone\n", "forged\n````", "- `` added `[link](x) (+0 -0) ``");
        for (String shown : List.of(
                page,
                run.stdout() + run.stderr(),
                runner.run("show", id, "--log").stdout())) {
            assertThat(shown)
                    .contains("forged")
                    .doesNotContainPattern("(?m)^\\s*::")
                    .doesNotContain("##[");
        }
    }

    private void export(Owner.Printed task) throws IOException {
        runner.expect(0, "export", task.id(), "--output", file.toString());
    }

    private Owner.Printed handOver(Owner.Printed task) throws IOException {
        export(task);
        return owner.expect(0, "import", file.toString());
    }

    private String refusedImport() throws Exception {
        String message = owner.expect(2, "import", file.toString()).text("/error/message");
        assertThat(owner.expect(0, "tasks").json()).isEmpty();
        assertThat(owner.shell("git for-each-ref refs/agent-bridge")).isEmpty();
        return message;
    }

    private void editManifest(Consumer<ObjectNode> edit) throws IOException {
        try (FileSystem zip = FileSystems.newFileSystem(file)) {
            ObjectNode manifest = (ObjectNode) JSON.readTree(Files.readString(zip.getPath("task.json")));
            edit.accept(manifest);
            Files.writeString(zip.getPath("task.json"), manifest.toString());
        }
    }
}
