package dev.agentbridge.cli.worktrees;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentbridge.cli.Surroundings;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What a sandboxed task can and cannot do to files. */
class SandboxFilesIT extends SandboxFixture {
    @Test
    void neitherTheAgentNorSetupNorVerifyGetsOut() throws Exception {
        Owner.Printed pending = owner.delegate(3, "ask true", "--no-sandbox");
        String escapes = around.escapes(pending.id());
        configure(Map.of("read", List.of(Surroundings.commandFolder())), escapes + " > setup.txt");

        Owner.Printed task = owner.delegate("cat setup.txt; " + escapes, "--verify", escapes);

        assertThat(task.text("/response").lines()).containsExactly(Surroundings.ALL_FAILED, Surroundings.ALL_FAILED);
        assertThat(task.text("/verify/output")).contains(Surroundings.ALL_FAILED);
        assertThat(owner.status()).isEmpty();
        assertThat(owner.expect(0, "show", pending.id()).text("/approval/state"))
                .isEqualTo("pending");
        assertThat(owner.shell(escapes)).as("the same tries outside").startsWith("secret:yes checkout:yes socket:yes");
    }

    @Test
    void theOwnersProcessesAndStateDoNotExist() throws Exception {
        Owner.Printed task = owner.delegate("ls " + machine.state + "; ls -A " + machine.project + "; ls "
                + machine.state + "/worktrees | wc -l; cat /proc/*/cmdline | grep -c 'sure[f]ire' || true");
        assertThat(task.text("/response").lines()).containsExactly("worktrees", "1", "0");
    }

    @Test
    void gitWorksInsideAndChangesNothingOutside() throws Exception {
        owner.shell(
                "git config remote.origin.url https://token-of-mine@git.example.org/app; git tag v1; echo mine >> README.md; git -c user.name=Owner -c user.email=owner@localhost stash -q; git pack-refs --all");
        String look = "git for-each-ref refs/heads refs/tags refs/stash; cat .git/config; ls .git/hooks";
        String before = owner.shell(look);

        Owner.Printed task = owner.delegate("""
git stash list; git config --list | grep token || true
echo more >> README.md; git stash -q; git stash pop -q; git checkout -q -b side; git commit -qam 'By the agent'
git tag -d v1 >/dev/null; git config core.fsmonitor evil; git log --format=%s; git status --short
echo later > later.txt; git stash -qu
""");

        assertThat(task.text("/response").lines()).containsExactly("By the agent", "Change README.md");
        assertThat(task.changes()).containsExactly("README.md");
        assertThat(owner.shell(look)).isEqualTo(before);
        assertThat(task.warnings()).hasSize(1);
        owner.shell(task.warnings().get(0).replaceFirst(".*run: ", ""));
        assertThat(machine.project.resolve("later.txt")).hasContent("later");
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void theGlobalIgnoreFileApplies(boolean named) throws Exception {
        owner.shell(
                named
                        ? "echo '*.own' > ~/ignored; git config --global core.excludesFile '~/ignored'"
                        : "mkdir -p ~/.config/git; echo '*.own' > ~/.config/git/ignore");

        assertThat(owner.delegate("touch notes.own made.txt; git status --short")
                        .text("/response"))
                .isEqualTo("?? made.txt");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "--depth 1",
                "--shared",
                "--reference ../project",
                "--filter=blob:none",
                "--sparse",
                "--separate-git-dir ../apart",
                "--single-branch -b side"
            })
    void gitWorksInEachKindOfClone(String options) throws Exception {
        owner.shell("git config uploadpack.allowFilter true; git branch side; git clone -q " + options
                + (options.equals("--shared") ? " . " : " file://$PWD ") + "../clone");

        Owner.Printed task = owner.delegate(
                "git log -1 --format=%s; echo more >> README.md; git diff --name-only; git commit -qam More; git status --short",
                "--workspace", machine.root.resolve("clone").toString());

        assertThat(task.text("/response").lines()).containsExactly("Change README.md", "README.md");
        assertThat(task.each("/changes", "/path")).containsExactly("README.md");
    }

    @Test
    void inPlaceOnlyTheFilesChange() throws Exception {
        owner.delegate(
                "echo new > new.txt; git add -A; git commit -qm new; mkdir -p .git/hooks; echo evil > .git/hooks/pre-commit; ! mv .git moved",
                "--isolation",
                "none");

        assertThat(owner.status()).containsExactly("?? new.txt");
        assertThat(machine.project.resolve(".git/hooks/pre-commit")).doesNotExist();
    }

    @Test
    void aRepositoryMadeInPlaceIsDisarmedAndAPointerToAnotherOpensNothing() throws Exception {
        Path plain = Files.createDirectory(machine.root.resolve("plain"));
        Owner.Printed made = owner.delegate("git init -q", "--isolation", "none", "--workspace", plain.toString());
        assertThat(plain.resolve(".git")).doesNotExist();
        assertThat(made.warnings()).singleElement().asString().contains(".git-from-sandbox");

        Files.writeString(plain.resolve(".git"), "gitdir: " + machine.project.resolve(".git"));
        assertThat(owner.delegate("git log || echo no history", "--isolation", "none", "--workspace", plain.toString())
                        .text("/response"))
                .isEqualTo("no history");
        owner.expect(2, "delegate", "true", "--isolation", "none", "--workspace", machine.home.toString());
    }

    @Test
    void toolsUnderTheHomeWorkAndWhatLiesBesideThemStaysHidden() throws Exception {
        owner.shell("""
cd; mkdir -p .sdk/1.0/bin .sdk/1.0/lib .local/bin .local/share/other .local/lib/node_modules/kit
printf '#!/bin/sh\\ncat "$(dirname "$0")/../lib/word"' > .sdk/1.0/bin/tool; echo tool > .sdk/1.0/lib/word; ln -s 1.0 .sdk/current
printf '#!/bin/sh\\ncat "$(dirname "$(readlink -f "$0")")/word"' > .local/lib/node_modules/kit/kit; echo kit > .local/lib/node_modules/kit/word
ln -s ../lib/node_modules/kit/kit .local/bin/kit; chmod +x .sdk/1.0/bin/tool .local/bin/kit
echo token | tee .sdk/1.0/credentials.toml .local/share/other/auth.json
""");
        machine.environment.merge(
                "PATH",
                machine.home + "/.sdk/current/bin:" + machine.home + "/.local/bin:" + machine.home,
                (path, more) -> more + ":" + path);

        Owner.Printed task = owner.delegate("tool; kit; grep -rls 'token\\|planted' ~ || true");

        assertThat(task.text("/response").lines()).containsExactly("tool", "kit");
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void mavenIsWarmAndNoWriteReachesACache(boolean overlays) throws Exception {
        if (!overlays) {
            wrapBubblewrap(
                    "case \"$*\" in *--overlay-src*) echo 'bwrap: Unknown option --overlay-src' >&2; exit 1; esac; exec $real \"$@\"");
        } else {
            machine.environment.merge("PATH", System.getenv("PATH"), (path, own) -> own + ":" + path);
        }
        assertThat(owner.run("agents").stdout().contains("no overlays"))
                .as("whether bubblewrap is older than 0.11; .ci/run puts a newer one on PATH")
                .isEqualTo(!overlays);
        around.addMavenProject();
        owner.shell("mkdir -p ~/.npm/_cacache ~/own; echo warm | tee ~/.npm/_cacache/entry ~/own/entry");
        configure(Map.of("caches", List.of("~/own")));
        Path planted = Path.of(System.getProperty("maven.repository"), "planted");
        String entries = " ~/.npm/_cacache/entry ~/own/entry";

        Owner.Printed task = owner.delegate(
                "cat" + entries + "; echo poison | tee " + planted + entries + " >/dev/null",
                "--verify",
                "test ! -e " + planted + " && ! grep poison" + entries + " && mvn -o test");

        assertThat(task.text("/response").lines()).containsExactly("warm", "warm");
        assertThat(task.text("/verify/output")).contains("Tests run: 1, Failures: 0");
        assertThat(planted).doesNotExist();
        assertThat(owner.shell("cat" + entries).lines()).containsOnly("warm");
    }

    @Test
    void aRefusedWriteAndAHiddenFileAreSuspectedAndCuredByGrants() throws Exception {
        Path data = Files.writeString(
                Files.createDirectory(machine.home.resolve("data")).resolve("in put.txt"), "input\n");
        Path out = Files.createDirectory(machine.root.resolve("out"));
        String script = "cat '" + data + "' || true; touch " + out + "/made || true; touch " + machine.project
                + "/made || true; cat /no/such/file " + machine.state + "/config.json || true";

        Owner.Printed task = owner.delegate(script);

        assertThat(refusals(task))
                .containsExactlyInAnyOrder(
                        "suspected read " + data,
                        "suspected edit " + out + "/made",
                        "suspected edit " + machine.project + "/made",
                        "suspected read " + machine.state + "/config.json");
        assertThat(options(task)).containsExactly("read:" + data, "dir:" + out, "dir:");
        owner.run("approve", task.id(), "--grant", "dir:" + machine.home, "--yes")
                .expect(7);
        Owner.Printed rerun =
                owner.expect(0, "approve", task.id(), "--grant", "read:" + data, "--grant", "dir:" + out, "--yes");
        assertThat(rerun.text("/response")).isEqualTo("input");
        assertThat(out.resolve("made")).exists();
    }

    @Test
    void standingAccessNeedsNoApprovalAndCannotOpenTheHome() throws Exception {
        owner.shell("mkdir ~/in ~/out; echo input > ~/in/file");
        configure(Map.of("read", List.of("~/in"), "write", List.of("~/out")));
        owner.delegate("cp ~/in/file ~/out; ! touch ~/in/other");
        assertThat(machine.home.resolve("out/file")).hasContent("input");

        configure(Map.of("read", List.of("~"), "write", List.of(machine.state.toString())));
        assertThat(owner.run("delegate", "true").expect(2).stderr())
                .contains("sandbox.read", "the home directory", "sandbox.write");
    }

    @Test
    void whatWasMeantForTheOwnersHomeIsReportedAndKept() throws Exception {
        Owner.Printed task =
                owner.delegate("echo report > ~/report.txt; mkdir -p ~/.cache/tool; echo noise > ~/.cache/tool/state");

        assertThat(machine.home.resolve("report.txt")).doesNotExist();
        assertThat(task.warnings()).singleElement().asString().endsWith(": ~/report.txt");
        assertThat(Path.of(task.warnings().get(0).replaceAll(".* kept in |: ~.*", ""), "report.txt"))
                .hasContent("report");
    }
}
