package dev.agentbridge.internal.forge;

import static java.util.stream.Collectors.joining;

import dev.agentbridge.internal.config.ConfigSource;
import dev.agentbridge.internal.config.ForgeSettings;
import dev.agentbridge.internal.store.StateDirectory;
import dev.agentbridge.internal.transfer.Scratch;
import dev.agentbridge.internal.workspace.Workspaces;
import dev.agentbridge.model.BridgeException;
import dev.agentbridge.spi.Forge;
import dev.agentbridge.spi.ForgeProvider;
import dev.agentbridge.spi.RemoteRepository;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Finds the forge behind a workspace's remote. Thread-safe. */
public record Forges(
        Supplier<List<ForgeProvider>> providers,
        ConfigSource configs,
        Workspaces workspaces,
        StateDirectory state,
        Map<String, String> environment) {
    /** The host in a URL, or in git's short form for ssh. */
    private static final Pattern HOST = Pattern.compile("(?:\\w[\\w+.-]*://)?(?:[^/]*@)?([\\w.-]+)[:/].*");

    private static final Pattern REPOSITORY = Pattern.compile(".*[:/\\\\]([\\w.-]+)[/\\\\]([\\w.-]+?)(?:\\.git)?/*");

    /** A workspace's repository, on its forge and in git, for the length of one call. */
    record Session(Path workspace, Forge forge, RemoteRepository remote, Path scratch) {}

    <T> T use(Path workspace, Function<Session, T> work) {
        return Scratch.use(state, scratch -> {
            RemoteRepository remote = workspaces.remote(workspace, scratch);
            return work.apply(new Session(workspace, open(workspace, remote.address()), remote, scratch));
        });
    }

    /** A host that a provider knows beats a setting for another kind of forge, which is meant for other repositories. */
    private Forge open(Path workspace, String address) {
        Matcher repository = REPOSITORY.matcher(address);
        if (!repository.matches()) {
            throw unknown(
                    "the remote's address does not end in an owner and a name; correct it with \"git remote set-url\"");
        }
        Matcher found = HOST.matcher(address);
        String host = found.matches() ? found.group(1).toLowerCase(Locale.ROOT) : "";
        List<ForgeProvider> all = providers.get();
        Optional<ForgeSettings> configured = configs.currentFor(workspace).forge();
        ForgeSettings chosen = all.stream()
                .flatMap(provider -> provider.apiOf(host).map(api -> new ForgeSettings(provider.type(), api)).stream())
                .findFirst()
                .map(known -> configured
                        .filter(own -> own.type().equals(known.type()))
                        .orElse(known))
                .or(() -> configured)
                .orElseThrow(() -> unknown(
                        "the remote is on no known forge; add \"forge\": {\"type\": ..., \"api\": ...} to the configuration, with one of the types "
                                + types(all)));
        return all.stream()
                .filter(provider -> provider.type().equals(chosen.type()))
                .findFirst()
                .orElseThrow(() -> unknown("forge.type must be one of " + types(all)))
                .open(
                        chosen.api(),
                        repository.group(1) + "/" + repository.group(2),
                        environment,
                        workspaces.supervision());
    }

    private static String types(List<ForgeProvider> providers) {
        return providers.stream().map(ForgeProvider::type).distinct().collect(joining(", "));
    }

    private static BridgeException unknown(String message) {
        return new BridgeException(BridgeException.Code.INVALID_CONFIG, message);
    }
}
