package dev.agentbridge.internal.sandbox;

import dev.agentbridge.internal.os.DirectoryChoice;
import dev.agentbridge.internal.os.Platform;
import dev.agentbridge.internal.record.TaskRecord;
import dev.agentbridge.model.Grant;
import dev.agentbridge.model.GrantOption;
import dev.agentbridge.model.Refusal;
import dev.agentbridge.model.TaskStatus;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** What the sandbox refused, as opposed to the agent's own rules, and the grants that cure it. They are the same on every agent. */
public final class SandboxRefusals {
    /** The kinds of grant that the sandbox applies, narrowest first. */
    public static final List<String> GRANT_KINDS = List.of(Grant.HOST, Grant.READ, Grant.DIR);

    // These two are stored as a refusal's permission, and tell whose refusal it is.
    private static final String IN_RUN = "sandbox";
    private static final String IN_VERIFY = "sandbox verify";

    private SandboxRefusals() {}

    public static Refusal host(String name) {
        return Refusal.of(Refusal.HOST, name).withNeed(IN_RUN, List.of(name));
    }

    static Refusal localHost(String name) {
        return host(name).withReason(Refusal.Reason.DENIED_BY_RULE);
    }

    static Refusal suspected(String action, Path path) {
        return Refusal.of(action, path.toString())
                .withReason(Refusal.Reason.SUSPECTED)
                .withNeed(IN_RUN, List.of(path.toString()));
    }

    /** The same refusal, marked as having come about after the agent's work was done. */
    public static Refusal inVerify(Refusal refusal) {
        return refusal.withNeed(IN_VERIFY, refusal.resources());
    }

    public static boolean cameInVerify(Refusal refusal) {
        return refusal.permission().equals(IN_VERIFY);
    }

    /** Whether this is a host for which the owner would be asked. */
    public static boolean isOpenHost(Refusal refusal) {
        return isSandboxes(refusal)
                && refusal.action().equals(Refusal.HOST)
                && refusal.reason() == Refusal.Reason.NEEDS_APPROVAL
                && !refusal.isAnswered();
    }

    public static boolean isSandboxes(Refusal refusal) {
        return refusal.permission().equals(IN_RUN) || refusal.permission().equals(IN_VERIFY);
    }

    /** The options for those of the refusals that are the sandbox's. The rules on grants have yet to be applied to them. */
    public static List<GrantOption> options(List<Refusal> refusals, Path home) {
        Stream<GrantOption> exact = refusals.stream().flatMap(refusal -> cure(refusal, home).stream());
        Stream<GrantOption> anyDirectory = refusals.stream()
                .filter(refusal -> isSandboxes(refusal) && refusal.action().equals(Refusal.EDIT))
                .limit(1)
                .map(write -> DirectoryChoice.leftToOwner());
        return Stream.concat(exact, anyDirectory).toList();
    }

    /** Whether these grants are for the verify command alone, so that the agent's work stands as it is. */
    public static boolean concernOnlyVerify(TaskRecord refused, List<Grant> grants) {
        if (refused.rerun().skipsAgent()) {
            return true;
        }
        Map<Boolean, List<Refusal>> byVerify = refused.work().refusals().stream()
                .filter(refusal -> !refusal.isAnswered())
                .collect(Collectors.partitioningBy(SandboxRefusals::cameInVerify));
        List<Refusal> agents = byVerify.getOrDefault(false, List.of());
        boolean helpsAgent = !agents.isEmpty()
                && grants.stream()
                        .filter(grant -> !refused.rerun().grants().contains(grant))
                        .anyMatch(grant -> !grant.kind().equals(Grant.HOST) || agents.contains(host(grant.value())));
        return refused.status() == TaskStatus.COMPLETED
                && (refused.runsInPlace() || refused.changes().isAvailable())
                && !byVerify.getOrDefault(true, List.of()).isEmpty()
                && !helpsAgent;
    }

    private static Optional<GrantOption> cure(Refusal refusal, Path home) {
        if (!isSandboxes(refusal)
                || refusal.reason() == Refusal.Reason.DENIED_BY_RULE
                || refusal.resources().isEmpty()) {
            return Optional.empty();
        }
        String resource = refusal.resources().get(0);
        try {
            Optional<GrantOption> option = switch (refusal.action()) {
                case Refusal.HOST ->
                    Optional.of(GrantOption.of(Grant.host(resource), "connections to exactly this host, on any port"));
                case Refusal.READ ->
                    Optional.of(GrantOption.of(
                            Grant.read(Platform.real(Path.of(resource))),
                            "reading this file, or everything in it if it is a directory"));
                default -> DirectoryChoice.forWriteTo(Path.of(resource), home);
            };
            return option.map(found -> found.withSuggested(true));
        } catch (InvalidPathException fromAnotherSystem) {
            return Optional.empty();
        }
    }
}
