package dev.agentbridge.internal.sandbox;

import dev.agentbridge.internal.process.ProcessSpec;
import dev.agentbridge.model.Refusal;
import dev.agentbridge.spi.SandboxNeeds;
import dev.agentbridge.spi.SandboxProvider;
import dev.agentbridge.spi.Supervision;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArraySet;
import java.util.concurrent.Executor;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** What the provider is told about one process. Thread-safe. */
final class BoxContext implements SandboxProvider.Context {
    private final ProcessSpec spec;
    private final TaskCaller caller;
    private final SandboxNeeds needs;
    private final Boundary.Access access;
    private final SandboxStore store;
    private final Map<String, String> ownerEnvironment;
    private final Supervision supervision;
    private final Executor executor;
    private final HostRules hosts;
    private final Path scratch;
    private final Set<Refusal> suspicions = new CopyOnWriteArraySet<>();
    private final Set<String> lacks = new CopyOnWriteArraySet<>();

    BoxContext(
            ProcessSpec spec,
            TaskCaller caller,
            SandboxNeeds needs,
            Boundary.Access access,
            SandboxStore store,
            Map<String, String> ownerEnvironment,
            Supervision supervision,
            Executor executor)
            throws IOException {
        this.spec = spec;
        this.caller = caller;
        this.needs = needs;
        this.access = access;
        this.store = store;
        this.ownerEnvironment = ownerEnvironment;
        this.supervision = supervision;
        this.executor = executor;
        this.hosts = new HostRules(access.listedHosts(), access.grantedHosts(), access.deniedHosts(), needs);
        this.scratch = store.newBox(caller.task().id());
    }

    ProcessSpec spec() {
        return spec;
    }

    /** Turns the suspicions into refusals. Those about a setup or verify command that passed were evidently harmless. */
    void reportSuspicions(boolean succeeded) {
        if (!succeeded || spec.purpose() == ProcessSpec.Purpose.AGENT) {
            suspicions.forEach(caller.questions()::refuse);
            lacks.forEach(this::warn);
        }
    }

    @Override
    public List<String> command() {
        return spec.command().stream().map(needs::withoutKeys).toList();
    }

    @Override
    public Map<String, String> environment() {
        Map<String, String> all = new HashMap<>(spec.environment());
        // A short key is known only by the name beside it.
        all.replaceAll((name, value) -> needs.withoutKeys(name + "=" + value).split("=", 2)[1]);
        return all;
    }

    @Override
    public Path directory() {
        return spec.directory();
    }

    @Override
    public Path root() {
        return access.root();
    }

    @Override
    public Path workspace() {
        return caller.task().request().workspace();
    }

    @Override
    public List<Path> hidden() {
        return access.hidden();
    }

    @Override
    public List<Path> readable() {
        return access.readable();
    }

    @Override
    public List<Path> writable() {
        return access.writable();
    }

    @Override
    public List<Path> caches() {
        return access.caches();
    }

    @Override
    public Set<Integer> ports() {
        return Stream.concat(access.ports().stream(), hosts.modelPorts()).collect(Collectors.toUnmodifiableSet());
    }

    @Override
    public SandboxNeeds needs() {
        return needs;
    }

    @Override
    public Path sessionStore(Path session) {
        return store.sessionFolder(caller.task(), session);
    }

    @Override
    public Path scratch() {
        return scratch;
    }

    @Override
    public Path keptFiles() {
        return store.keptFiles(caller.task().id());
    }

    @Override
    public Map<String, String> ownerEnvironment() {
        return ownerEnvironment;
    }

    @Override
    public Supervision supervision() {
        return supervision;
    }

    @Override
    public Executor executor() {
        return executor;
    }

    @Override
    public boolean isListed(String host, int port) {
        return hosts.isListed(host, port);
    }

    @Override
    public CompletableFuture<SandboxProvider.Admission> admit(String host, int port) {
        return hosts.decide(host, port)
                .map(CompletableFuture::completedFuture)
                .orElseGet(() -> caller.questions()
                        .ask(host)
                        .thenApply(allowed ->
                                allowed ? SandboxProvider.Admission.GRANTED : SandboxProvider.Admission.REFUSED));
    }

    @Override
    public void refusedAsLocal(String host) {
        caller.questions().refuse(SandboxRefusals.localHost(host));
        warn(
                "the host " + host
                        + " has a local address, which no grant opens; list it in sandbox.hosts, or its loopback port in sandbox.ports");
    }

    @Override
    public void suspectRead(Path path) {
        suspicions.add(SandboxRefusals.suspected(Refusal.READ, path));
    }

    @Override
    public void suspectWrite(Path path) {
        suspicions.add(SandboxRefusals.suspected(Refusal.EDIT, path));
    }

    @Override
    public void suspectLack(String message) {
        lacks.add(message);
    }

    @Override
    public void warn(String message) {
        caller.warnings().accept(message);
    }
}
