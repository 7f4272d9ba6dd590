package dev.agentbridge.internal.permission.grants;

import dev.agentbridge.internal.agent.Agent;
import dev.agentbridge.internal.config.ConfigSource;
import dev.agentbridge.internal.os.Patience;
import dev.agentbridge.internal.os.Platform;
import dev.agentbridge.internal.record.TaskRecord;
import dev.agentbridge.internal.store.StateDirectory;
import dev.agentbridge.internal.workspace.Workspaces;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Knows the places that no grant may open, and makes the {@link GrantLimits} for a task. Thread-safe. */
public record GrantLimitSource(
        StateDirectory state, ConfigSource config, Workspaces workspaces, Map<String, String> environment) {

    public GrantLimits limitsFor(TaskRecord task, Agent agent, Patience patience) {
        return new GrantLimits(
                agent,
                task,
                Platform.home(environment),
                () -> Stream.of(
                                List.of(state.root(), config.file()),
                                agent.adapter().protectedDirectories(agent),
                                workspaces.protectedDirectories(task.request().workspace(), patience))
                        .flatMap(List::stream)
                        .map(Platform::real),
                config.latestValidFor(task.request().workspace()).rules());
    }
}
