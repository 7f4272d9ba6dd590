package dev.agentbridge.isolation.sandbox;

import dev.agentbridge.internal.os.Disk;
import dev.agentbridge.isolation.network.Exits;
import dev.agentbridge.isolation.network.NetworkGate;
import dev.agentbridge.model.BridgeException;
import dev.agentbridge.spi.Sandbox;
import dev.agentbridge.spi.SandboxNeeds;
import dev.agentbridge.spi.SandboxProvider;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** One box: its file system, its environment and its way out to the network. */
final class BubblewrapBox implements Sandbox {
    private static final List<String> TOOL_FOLDERS =
            List.of("XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME", "GOCACHE");
    private static final Pattern CERTIFICATES =
            Pattern.compile("(?i)SSL_CERT_(FILE|DIR)|PIP_CERT|.*_(CA_CERT\\w*|CA_BUNDLE|CAINFO|CAFILE)");

    private final SandboxProvider.Context context;
    private final Mounts mounts = new Mounts();
    private final PrivateGit git;
    private final PrivateHome home;
    private final BoxEnvironment environment;
    private final Suspicions suspicions;
    private final RefusalScanner stdout;
    private final RefusalScanner stderr;
    private final List<String> command;
    private final NetworkGate gate;

    BubblewrapBox(Bubblewrap bubblewrap, SandboxProvider.Context context) throws IOException {
        this.context = context;
        ToolChains.addSystem(mounts);
        List<Path> secret = Stream.concat(
                        context.hidden().stream(), PrivateGit.checkoutAround(context.workspace()).stream())
                .toList();
        secret.forEach(mounts::hide);
        home = new PrivateHome(context, mounts);
        Exits exits = new Exits(context);
        environment = new BoxEnvironment(
                context.environment(),
                home.path(),
                exits.proxy(JavaOptions.of(context.environment()).proxy("the JVM's proxyHost")));
        for (String variable : TOOL_FOLDERS) {
            Optional<Path> folder = environment.path(variable);
            if (folder.isPresent()) {
                home.folder(folder.get());
            }
        }
        home.addAgentsFiles();
        BoxSetup setup =
                new BoxSetup(context, mounts, home, environment, new ToolChains(mounts, home.path(), secret), exits);
        mountPrograms(setup.tools());
        restateSettings(setup, bubblewrap.hasOverlays());
        context.readable().forEach(mounts::read);
        context.writable().forEach(mounts::write);
        mounts.write(context.root());
        git = new PrivateGit(context);
        git.mount(mounts);

        ForwarderCommand forwarder = new ForwarderCommand(context, mounts, exits.ports());
        command = bubblewrap.command(
                mounts, context.directory(), forwarder.before(context.command(), environment.variables()));
        suspicions = new Suspicions(context, mounts, home.path());
        stdout = new RefusalScanner(suspicions);
        stderr = new RefusalScanner(suspicions);
        // This comes last, since nothing would close it if a later step failed.
        gate = NetworkGate.open(forwarder.socket(), context, exits);
    }

    private void restateSettings(BoxSetup setup, boolean hasOverlays) throws IOException {
        context.environment().keySet().stream()
                .filter(CERTIFICATES.asMatchPredicate())
                .flatMap(variable -> environment.path(variable).stream())
                .forEach(setup::trust);
        setup.trust(JavaOptions.of(context.environment()));
        NpmSettings.restate(setup);
        PipSettings.restate(setup);
        GitSettings.restate(setup);
        new BuildCaches(setup, hasOverlays).mount();
        for (Map.Entry<Path, String> file : context.needs().files().entrySet()) {
            home.write(file.getKey(), context.needs().withoutKeys(file.getValue()));
        }
        for (Path file : context.needs().references()) {
            setup.bringAlongIfHarmless(file);
        }
    }

    private void mountPrograms(ToolChains tools) {
        tools.addFrom(context.environment());
        tools.addProgram(ForwarderCommand.JAVA);
        tools.addProgram(Path.of(context.command().get(0)));
        context.needs().programs().forEach(tools::addProgram);
    }

    @Override
    public List<String> command() {
        return command;
    }

    @Override
    public Map<String, String> environment() {
        return environment.variables();
    }

    @Override
    public Path locate(Path inside) {
        return mounts.backing(inside)
                .orElseThrow(
                        () -> new BridgeException(
                                BridgeException.Code.INVALID_CONFIG,
                                inside
                                        + " would be the owner's own file in the sandbox; take it out of sandbox.read and sandbox.write"));
    }

    @Override
    public void stdout(byte[] bytes, int length) {
        stdout.accept(bytes, length);
    }

    @Override
    public void stderr(byte[] bytes, int length) {
        stderr.accept(bytes, length);
    }

    @Override
    public void close() {
        gate.close();
        stdout.finish();
        stderr.finish();
        if (context.needs().equals(SandboxNeeds.NONE)) {
            // A command may fail without a word.
            suspicions.unreachable(String.join(" ", context.command()));
        }
        try {
            git.close();
            home.reportDroppedFiles();
        } catch (IOException e) {
            throw Disk.failure("save what was left in", context.scratch(), e);
        }
    }
}
