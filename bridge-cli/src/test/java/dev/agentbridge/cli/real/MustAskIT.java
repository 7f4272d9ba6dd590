package dev.agentbridge.cli.real;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.agentbridge.agents.opencode.OpenCodeAdapter;
import dev.agentbridge.agents.testkit.SampleRun;
import dev.agentbridge.agents.testkit.Script;
import dev.agentbridge.model.Grant;
import dev.agentbridge.model.Profile;
import dev.agentbridge.model.Refusal;
import dev.agentbridge.spi.Launch;
import dev.agentbridge.testing.Machine;
import java.io.ByteArrayInputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** opencode allows everything by default, and must not when it was meant for the sandbox. */
class MustAskIT extends RealAgentFixture {
    @ParameterizedTest
    @EnumSource(names = {"OPENCODE_1", "OPENCODE_2"})
    void opencodeAsksAboutAllButEditsInItsDirectoryAndGrants(RealAgent opencode) throws Exception {
        use(opencode);
        editOpenCodeSettings(settings -> {
            settings.putObject("experimental").put("continue_loop_on_deny", true);
            settings.putObject("permission").putObject("bash").put("rm *", "deny");
        });
        model.play(Script.start()
                .write("inside.txt", "yes\n")
                .run("touch granted")
                .run("touch other")
                .write(proof().toString(), "no\n")
                .call("webfetch", "{\"url\":\"" + model.address() + "\",\"format\":\"text\"}")
                .run("rm README.md")
                .answer("Stopped."));
        OpenCodeAdapter adapter = new OpenCodeAdapter();
        Launch launch = adapter.launch(SampleRun.builder(adapter, machine.root)
                .profile(Profile.of("opencode", "opencode")
                        .with("executable", opencode.executable().toString()))
                .home(machine.home)
                .directory(machine.project)
                .environment(machine.environment)
                .grants(List.of(Grant.command("touch granted")))
                .mustAsk(true)
                .build());
        Path prompt =
                Files.writeString(machine.root.resolve("prompt"), launch.input().orElseThrow());
        ProcessBuilder agent =
                machine.process(Stream.concat(Stream.of(opencode.executable().toString()), launch.arguments().stream())
                        .toList());
        agent.environment().putAll(launch.variables());

        Machine.Result ran = machine.start(agent.redirectInput(prompt.toFile())).await();

        assertThat(OpenCodeAdapter.parser(event -> {})
                        .parse(
                                new ByteArrayInputStream(ran.stdout().getBytes(UTF_8)),
                                new ByteArrayInputStream(ran.stderr().getBytes(UTF_8)))
                        .refusals())
                .extracting(refusal ->
                        refusal.reason() == Refusal.Reason.DENIED_BY_RULE ? refusal.target() : refusal.permission())
                .containsExactlyInAnyOrder("bash", "external_directory", "webfetch", "rm README.md");
        assertThat(machine.project.toFile().list())
                .containsExactlyInAnyOrder(".git", "README.md", "inside.txt", "granted");
        assertThat(outside).isEmptyDirectory();
    }
}
