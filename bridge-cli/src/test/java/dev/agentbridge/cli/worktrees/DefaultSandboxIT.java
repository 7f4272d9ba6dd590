package dev.agentbridge.cli.worktrees;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Where a task runs when no setting speaks of the sandbox. */
class DefaultSandboxIT extends SandboxFixture {
    private String whereAmI;

    @BeforeEach
    void forgetTheSetting() throws Exception {
        whereAmI = "if test -e " + around.secret + "; then echo outside; else echo inside; fi";
        owner.configure(Map.of("sandbox", Map.of(), "setup", List.of(whereAmI + " > setup")));
    }

    @Test
    void everythingIsInsideUnlessTheOwnerSaysNo() throws Exception {
        Owner.Printed task = look();

        assertThat(places(task)).isEqualTo("setup inside, agent inside, verify inside, must ask false");
        assertThat(task.warnings()).isEmpty();
        assertThat(task.text("/sandbox")).isEqualTo("true");
        Owner.Printed outside = look("--no-sandbox");
        assertThat(places(outside)).isEqualTo("setup outside, agent outside, verify outside, must ask false");
        assertThat(outside.warnings()).isEmpty();
    }

    @Test
    void anAgentThatCannotBeBoxedMustAskAndTheRestStaysInside() throws Exception {
        owner.shell("mkdir ~/.shell; touch ~/.shell/keyring-shell");

        Owner.Printed task = look();

        assertThat(places(task)).isEqualTo("setup inside, agent outside, verify inside, must ask true");
        assertThat(task.warnings())
                .singleElement()
                .asString()
                .contains("outside the sandbox", "keyring", "keep it in a file");
        assertThat(task.text("/sandbox")).isEqualTo("false");
        assertThat(places(look("--from", task.id(), "--agent", "other"))).contains("agent inside");
        assertThat(look("--from", task.id(), "--continue").warnings()).isEqualTo(task.warnings());
        owner.delegate(6, "true", "--sandbox");
    }

    @Test
    void aReRunStaysOnItsSideAndAHostIsStillOfferedForVerify() throws Exception {
        owner.shell("mkdir ~/.shell; touch ~/.shell/keyring-shell");
        Owner.Printed refused = owner.delegate(3, "ask 'touch a'; echo $MUST_ASK");
        Owner.Printed fetching = owner.delegate(3, "touch a", "--verify", fetch("repo.example.org"));
        owner.shell("rm ~/.shell/keyring-shell");

        Owner.Printed rerun = owner.expect(0, "approve", refused.id(), "--grant", "command:touch a", "--yes");
        Owner.Printed verified = owner.expect(0, "approve", fetching.id(), "--grant", "host:repo.example.org", "--yes");

        assertThat(rerun.text("/response")).isEqualTo("true");
        assertThat(rerun.warnings()).isEqualTo(refused.warnings());
        assertThat(verified.text("/verify/output")).contains("hello from");
    }

    @Test
    void withNoBoxAFreshTaskWarnsOnceAndWorkFromABoxIsNotRun() throws Exception {
        Owner.Printed boxed = owner.delegate("touch a", "--verify", "true");
        wrapBubblewrap("echo 'bwrap: setting up uid map: Permission denied' >&2; exit 1");

        Owner.Printed task = look();

        assertThat(places(task)).isEqualTo("setup outside, agent outside, verify outside, must ask true");
        assertThat(task.warnings()).singleElement().asString().contains("outside the sandbox", "uid map");
        owner.delegate(6, "true", "--sandbox");
        owner.delegate(6, "true", "--from", boxed.id());
        owner.delegate("true", "--from", boxed.id(), "--no-sandbox");
        owner.expect(6, "apply", boxed.id(), "--verify", "true");
    }

    @Test
    void anImportsVerifyIsInside() throws Exception {
        String id = owner.delegate("touch a", "--no-sandbox").id();
        owner.expect(0, "export", id, "--output", "../task.zip");
        machine.environment.put(
                "AGENT_BRIDGE_HOME", machine.root.resolve("other").toString());
        String config = "--config=" + machine.state.resolve("config.json");

        owner.expect(0, "import", "../task.zip", config);

        assertThat(owner.expect(0, "apply", id, "--verify", whereAmI, config).text("/verify/output"))
                .contains("inside");
    }

    @Test
    void hooksRunInsideForWorkThatNobodyHasRead() throws Exception {
        owner.shell("mkdir -p .git/hooks; cd .git/hooks; printf '#!/bin/sh\\n(%s) >> \"$1\"\\n' '" + whereAmI
                + "' > commit-msg; printf '#!/bin/sh\\ntouch " + machine.root + "/after\\n' > post-commit; chmod +x *");

        owner.delegate("touch a", "--apply", "--commit");
        assertThat(machine.root.resolve("after")).doesNotExist();
        owner.expect(0, "apply", owner.delegate("touch b").id(), "--commit");

        assertThat(owner.shell("git log -2 --reverse --format=%B | grep side").lines())
                .containsExactly("inside", "outside");
        assertThat(machine.root.resolve("after")).exists();
    }

    private Owner.Printed look(String... options) throws IOException {
        return owner.delegate(
                "echo setup $(cat setup), agent $(" + whereAmI + "); echo $MUST_ASK",
                Stream.concat(Stream.of("--verify", whereAmI), Stream.of(options))
                        .toArray(String[]::new));
    }

    private static String places(Owner.Printed task) {
        List<String> said = task.text("/response").lines().toList();
        return said.get(0) + ", verify " + task.text("/verify/output").strip() + ", must ask " + said.get(1);
    }
}
