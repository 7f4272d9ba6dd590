package dev.agentbridge.internal.agent;

import static java.util.Objects.requireNonNullElse;

import dev.agentbridge.internal.config.Limits;
import dev.agentbridge.internal.store.TaskRecord;
import dev.agentbridge.model.Grant;
import dev.agentbridge.model.Isolation;
import dev.agentbridge.model.Profile;
import dev.agentbridge.model.Usage;
import dev.agentbridge.spi.Installation;
import dev.agentbridge.spi.RunContext;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;

/** What an adapter is told about one run of a task. */
public final class AgentRun implements RunContext {
    private final Agent agent;
    private final TaskRecord task;
    private final Path directory;
    private final Duration timeout;
    private final Instant startedAt;
    private final Consumer<String> warnings;

    public AgentRun(Agent agent, TaskRecord task, Path directory, Limits limits, Consumer<String> warnings) {
        this.agent = agent;
        this.task = task;
        this.directory = directory;
        this.timeout = task.request.timeout().orElse(limits.timeout());
        this.startedAt = requireNonNullElse(task.attemptStartedAt, task.createdAt);
        this.warnings = warnings;
    }

    public Agent agent() {
        return agent;
    }

    @Override
    public Profile profile() {
        return agent.profile();
    }

    @Override
    public Map<String, String> environment() {
        return agent.environment();
    }

    @Override
    public Path home() {
        return agent.home();
    }

    @Override
    public Path directory() {
        return directory;
    }

    @Override
    public Installation installation() {
        return agent.installation();
    }

    @Override
    public Reply query(List<String> arguments, Map<String, String> variables) {
        return agent.query(arguments, variables, directory);
    }

    @Override
    public String prompt() {
        return task.resumedConversationId == null ? Prompt.of(task.request) : Prompt.resumed(task.request, directory);
    }

    @Override
    public Optional<String> model() {
        return task.request.model().or(() -> profile().text("model"));
    }

    @Override
    public Isolation isolation() {
        return task.request.isolation();
    }

    @Override
    public Duration timeout() {
        return timeout;
    }

    @Override
    public List<Grant> grants() {
        return task.grants;
    }

    @Override
    public Profile submittedProfile() {
        return task.submittedProfile();
    }

    @Override
    public Optional<String> conversationId() {
        return Optional.ofNullable(task.resumedConversationId);
    }

    @Override
    public Usage earlierUsage() {
        return task.earlierUsage;
    }

    @Override
    public boolean holdsRequests() {
        return task.request.waitForApproval().isPresent();
    }

    @Override
    public boolean isImported() {
        return task.imported || task.grantsImported;
    }

    @Override
    public Instant startedAt() {
        return startedAt;
    }

    @Override
    public void warn(String message) {
        warnings.accept(message);
    }
}
