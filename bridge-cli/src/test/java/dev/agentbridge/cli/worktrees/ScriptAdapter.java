package dev.agentbridge.cli.worktrees;

import dev.agentbridge.agents.internal.AgentFiles;
import dev.agentbridge.agents.internal.TokenLogin;
import dev.agentbridge.model.BridgeException;
import dev.agentbridge.spi.KeyRelay;
import dev.agentbridge.spi.Login;
import dev.agentbridge.spi.RunContext;
import dev.agentbridge.spi.SandboxNeeds;
import dev.agentbridge.testing.FakeAgent;
import dev.agentbridge.testing.ShellAdapter;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** The {@link ShellAdapter} as a service, with what it needs in a sandbox. */
public final class ScriptAdapter extends ShellAdapter {

    @Override
    public SandboxNeeds sandboxNeeds(RunContext run) {
        Path own = run.home().resolve(".shell");
        if (Files.exists(own.resolve("keyring-" + run.profile().name()))) {
            throw new BridgeException(
                    BridgeException.Code.AGENT_UNAVAILABLE, "its login is in the keyring; keep it in a file");
        }
        return SandboxNeeds.builder()
                .programs(List.of(Path.of(FakeAgent.classPath())))
                .settings(List.of(own.resolve("settings")))
                .sessions(List.of(own.resolve("sessions")))
                .logins(List.of(new TokenLogin(
                        own.resolve("auth.json"),
                        "refresh",
                        "access",
                        any -> true,
                        new Login.Refresh(List.of(), List.of()))))
                .relays(AgentFiles.read(own.resolve("model"))
                        .lines()
                        .map(model -> new KeyRelay(0, URI.create(model), Map.of("x-api-key", "own"), Optional.empty()))
                        .toList())
                .endpoints(List.of(URI.create("http://model.example.org")))
                .telemetry(List.of("*.metrics.example.org"))
                .build();
    }
}
