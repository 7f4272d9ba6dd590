package dev.agentbridge.isolation.sandbox;

import dev.agentbridge.internal.os.Disk;
import dev.agentbridge.spi.Sandbox;
import dev.agentbridge.spi.SandboxProvider;
import dev.agentbridge.spi.Supervision;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Makes sandboxes with bubblewrap, on Linux. The bridge finds it by itself when this module is present. Thread-safe.
 */
public final class BubblewrapProvider implements SandboxProvider {
    private final Map<Path, Bubblewrap> working = new ConcurrentHashMap<>();

    /** Makes a provider that uses the {@code bwrap} on the owner's {@code PATH}. */
    public BubblewrapProvider() {}

    @Override
    public String check(Map<String, String> environment, Supervision supervision) {
        return bubblewrap(environment, supervision).description();
    }

    @Override
    public Sandbox open(Context context) {
        Bubblewrap bubblewrap = bubblewrap(context.ownerEnvironment(), context.supervision());
        try {
            return new BubblewrapBox(bubblewrap, context);
        } catch (IOException e) {
            throw Disk.failure("prepare a sandbox in", context.scratch(), e);
        }
    }

    private Bubblewrap bubblewrap(Map<String, String> environment, Supervision supervision) {
        Path program = Bubblewrap.find(environment);
        Bubblewrap known = working.get(program);
        if (known == null) {
            known = Bubblewrap.probe(program, supervision);
            working.put(program, known);
        }
        return known;
    }
}
