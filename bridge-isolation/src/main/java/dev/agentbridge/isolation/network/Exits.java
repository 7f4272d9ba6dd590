package dev.agentbridge.isolation.network;

import dev.agentbridge.spi.KeyRelay;
import dev.agentbridge.spi.SandboxProvider;
import java.io.IOException;
import java.net.URI;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.IntFunction;

/** The loopback ports of one box, and what lies behind each. They are all added before the box starts, by one thread. */
public final class Exits {
    /** The proxy for every tool that has none of its own. The ports are unusual ones, since the task's own servers share that loopback. */
    public static final int PROXY_PORT = 31_280;

    private static final int FIRST_SPARE_PORT = 31_400;

    /**
     * A proxy that adds registries' passwords.
     *
     * @param certificate what its client must trust, in PEM; empty if no registry has TLS
     */
    public record SigningProxy(int port, String certificate) {}

    private final OwnersProxy environmentsProxy;
    private final Certificates certificates = new Certificates();
    private final Map<Integer, Exit> exits = new HashMap<>();

    public Exits(SandboxProvider.Context context) {

        this.environmentsProxy = OwnersProxy.of(context.environment());
        for (int port : context.ports()) {
            exits.put(port, call -> forward(call, port));
        }
        exits.put(PROXY_PORT, new FilteringProxy(this, environmentsProxy, List.of(), Optional.empty()));
        for (KeyRelay relay : context.needs().relays()) {
            exits.put(
                    relay.address().getPort(),
                    new SecretRelay(
                            relay.upstream(),
                            new ModelKey(relay, context),
                            environmentsProxy,
                            certificates,
                            Optional.of(relay.address())));
        }
    }

    public Certificates certificates() {
        return certificates;
    }

    /** The port of a proxy for a tool that goes through this proxy outside, or else through the environment's. */
    public int proxy(OwnersProxy tools) {
        return tools.isUnset() ? PROXY_PORT : add(port -> new FilteringProxy(this, tools, List.of(), Optional.empty()));
    }

    /** The address inside that stands for a registry's. */
    public URI relay(Registry registry, OwnersProxy tools) {
        IntFunction<URI> address =
                port -> URI.create("http://127.0.0.1:" + port + registry.base().getRawPath());
        return address.apply(add(port -> relayTo(registry, tools, Optional.of(address.apply(port)))));
    }

    /** For a tool that must keep its registries' real addresses, because they are in its lock files and in the registries' answers. */
    public SigningProxy signingProxy(List<Registry> registries, OwnersProxy tools) throws IOException {
        List<String> withTls = registries.stream()
                .map(Registry::base)
                .filter(SecretRelay::hasTls)
                .map(URI::getHost)
                .distinct()
                .toList();
        Optional<StandInCertificate> standIn =
                withTls.isEmpty() ? Optional.empty() : Optional.of(new StandInCertificate(withTls));
        List<SecretRelay> relays = registries.stream()
                .map(registry -> relayTo(registry, tools, Optional.empty()))
                .toList();
        for (SecretRelay relay : relays) {
            // No tool goes through a proxy to loopback, so there the forwarded port adds the password.
            relay.plainLoopbackPort()
                    .filter(exits::containsKey)
                    .ifPresent(local -> exits.put(
                            local,
                            call -> SecretRelay.passOn(
                                    call,
                                    relay.read(call),
                                    relays.stream()
                                            .filter(other ->
                                                    other.plainLoopbackPort().equals(Optional.of(local)))
                                            .toList())));
        }
        int port = add(any ->
                new FilteringProxy(this, orEnvironments(tools), relays, standIn.map(StandInCertificate::identity)));
        return new SigningProxy(port, standIn.map(StandInCertificate::pem).orElse(""));
    }

    public Set<Integer> ports() {
        return Set.copyOf(exits.keySet());
    }

    Optional<Exit> at(int port) {
        return Optional.ofNullable(exits.get(port));
    }

    private SecretRelay relayTo(Registry registry, OwnersProxy tools, Optional<URI> addressInside) {
        return new SecretRelay(
                registry.base(), registry.password(), orEnvironments(tools), certificates, addressInside);
    }

    private OwnersProxy orEnvironments(OwnersProxy tools) {
        return tools.isUnset() ? environmentsProxy : tools;
    }

    private int add(IntFunction<Exit> exit) {
        int port = FIRST_SPARE_PORT;
        while (exits.containsKey(port)) {
            port++;
        }
        exits.put(port, exit.apply(port));
        return port;
    }

    private static void forward(Call call, int port) throws IOException {
        Connection client = call.client();
        Connection local = call.connect(LocalAddresses.loopback(), port);
        call.upload(local, () -> client.copyTo(local));
        local.copyTo(client);
    }
}
