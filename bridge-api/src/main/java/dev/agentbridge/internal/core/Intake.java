package dev.agentbridge.internal.core;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.agentbridge.internal.agent.Agent;
import dev.agentbridge.internal.config.Config;
import dev.agentbridge.internal.config.RequestForm;
import dev.agentbridge.internal.mask.Masker;
import dev.agentbridge.internal.os.Disk;
import dev.agentbridge.internal.os.Platform;
import dev.agentbridge.internal.store.TaskRecord;
import dev.agentbridge.model.BridgeException;
import dev.agentbridge.model.Isolation;
import dev.agentbridge.model.TaskRequest;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Turns a request into a record that is ready to be queued, or says everything that is wrong with it. */
public final class Intake {
    private final Host host;
    private final Gate gate;
    private final Workspaces workspaces;

    private final FrozenChanges changes;

    Intake(Host host, Gate gate, Workspaces workspaces, FrozenChanges changes) {
        this.changes = changes;
        this.host = host;
        this.gate = gate;
        this.workspaces = workspaces;
    }

    public TaskRecord accept(TaskRequest asked) {
        gate.admitOwner("delegate");
        Config config = host.config().current();
        TaskRecord earlier =
                asked.from().map(host.records()::get).map(changes::reach).orElse(null);
        TaskRequest request = resolve(asked, earlier);

        List<String> problems = new ArrayList<>(RequestForm.problems(request, config.limits()));
        if (!Files.isDirectory(request.workspace())) {
            problems.add("the workspace " + request.workspace() + " is not a directory; check the path");
        }
        request.agent()
                .filter(name ->
                        !config.profiles().containsKey(name) && !config.pools().containsKey(name))
                .ifPresent(name -> problems.add("there is no agent \"" + name + "\"; choose from "
                        + Stream.concat(config.profiles().keySet().stream(), config.pools().keySet().stream())
                                .collect(joining(", "))));
        if (!problems.isEmpty()) {
            throw new BridgeException(BridgeException.Code.INVALID_REQUEST, problems);
        }
        gate.requireAdmissible(config, request.workspace());
        workspaces.check(request);

        String name = request.agent().orElseGet(() -> host.agents().defaultName(config));
        List<Agent> members = config.pools().getOrDefault(name, List.of(name)).stream()
                .map(member -> host.agents().of(requireNonNull(config.profiles().get(member))))
                .toList();
        requireRoomForPrompt(request, members);

        TaskRecord task = newRecord(request, masked(request, config.masker()));
        task.verifyUntrusted =
                earlier != null && earlier.verifyUntrusted && asked.verify().isEmpty();
        task.agent = name;
        task.pooled = config.pools().containsKey(name);
        task.candidates = members.stream().map(Agent::storableProfile).toList();
        task.continues = earlier == null ? null : requireChanges(earlier).id;
        return task;
    }

    TaskRecord newRecord(TaskRequest request, TaskRequest masked) {
        TaskRecord task = new TaskRecord(Disk.randomId(), host.clock().instant(), request, masked);
        task.worktree = request.isolation() == Isolation.WORKTREE
                ? workspaces.root(task.id).toString()
                : null;
        return task;
    }

    static TaskRequest masked(TaskRequest request, Masker masker) {
        return request.toBuilder()
                .text(masker.mask(request.text()))
                .context(masker.mask(request.context()))
                .criteria(request.criteria().stream().map(masker::mask).toList())
                .verify(request.verify().map(masker::mask).orElse(null))
                .build();
    }

    /** Checks that another task can start from this one's changes. */
    static TaskRecord requireChanges(TaskRecord earlier) {
        if (!earlier.status.isFinished()) {
            throw new BridgeException(
                    BridgeException.Code.STILL_ACTIVE, "task " + earlier.id + " has not ended; wait for it first");
        }
        if (earlier.frozen == null || earlier.discardedAt != null) {
            throw new BridgeException(
                    BridgeException.Code.INVALID_REQUEST,
                    "task " + earlier.id
                            + " has no changes to start from, since it ran without a worktree or was discarded; start afresh");
        }
        return earlier;
    }

    private static TaskRequest resolve(TaskRequest asked, @Nullable TaskRecord earlier) {
        Platform.requireEncodable(
                "the workspace", asked.workspace().toAbsolutePath().toString());
        TaskRequest.Builder request = asked.toBuilder().workspace(Platform.real(asked.workspace()));
        if (earlier != null) {
            request.from(earlier.id)
                    .workspace(earlier.request.workspace())
                    .verify(asked.verify().or(earlier.request::verify).orElse(null));
        }
        if (asked.owns().isEmpty()) {
            request.owns(earlier == null ? List.of(".") : earlier.request.owns());
        }
        return request.build();
    }

    private static void requireRoomForPrompt(TaskRequest request, List<Agent> members) {
        long size = RequestForm.bytes(request);
        int most = members.stream()
                .mapToInt(agent -> agent.adapter().describe().maxRequestBytes())
                .max()
                .orElse(0);
        if (size > most) {
            throw new BridgeException(
                    BridgeException.Code.INVALID_REQUEST,
                    "the request has " + size + " bytes, past the limit of " + most + " that "
                            + members.get(0).profile().type() + " reads whole; shorten it, or choose another agent");
        }
    }
}
