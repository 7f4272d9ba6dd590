package dev.agentbridge.internal.agent;

import dev.agentbridge.internal.config.ConfigSource;
import dev.agentbridge.internal.config.WorkspaceSettings;
import dev.agentbridge.internal.mask.Masker;
import dev.agentbridge.internal.permission.rules.Place;
import dev.agentbridge.internal.permission.rules.RuleEntry;
import dev.agentbridge.internal.permission.rules.RuleSet;
import dev.agentbridge.internal.prompt.Prompt;
import dev.agentbridge.internal.record.Conversation;
import dev.agentbridge.internal.record.RepairRound;
import dev.agentbridge.internal.record.TaskRecord;
import dev.agentbridge.internal.support.Log;
import dev.agentbridge.model.Grant;
import dev.agentbridge.model.Isolation;
import dev.agentbridge.model.Profile;
import dev.agentbridge.model.Refusal;
import dev.agentbridge.model.Rule;
import dev.agentbridge.model.Usage;
import dev.agentbridge.spi.AgentResult;
import dev.agentbridge.spi.Installation;
import dev.agentbridge.spi.RunContext;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/** What an adapter is told about one run of a task. */
public final class TaskRunContext implements RunContext {
    private final Agent agent;
    private final Agent queried;
    private final TaskRecord task;
    private final Path directory;
    private final Duration taskTimeout;
    private final WorkspaceSettings settings;
    private final Masker masker;
    private final RuleSet rules;
    private final Place place;
    private final Instant startedAt;
    private final Consumer<String> warnings;
    private final UnaryOperator<Path> sessionFolders;

    /**
     * @param queried the same agent, with its queries started in the way that this run needs
     * @param sessionFolders tells where a sandboxed agent's session folder is kept
     */
    public TaskRunContext(
            Agent agent,
            Agent queried,
            TaskRecord task,
            Path directory,
            ConfigSource configs,
            Consumer<String> warnings,
            UnaryOperator<Path> sessionFolders) {
        this.queried = queried;
        this.sessionFolders = sessionFolders;
        this.agent = agent;
        this.task = task;
        this.directory = directory;
        this.taskTimeout =
                task.request().timeout().orElse(configs.latestValid().limits().timeout());
        this.settings = configs.latestValidFor(task.request().workspace());
        this.masker = configs.latestValid().masker();
        this.rules = settings.rules();
        this.place = task.place();
        this.startedAt = task.work().attemptStartedAt().orElse(task.createdAt());
        this.warnings = warnings;
    }

    public Agent agent() {
        return agent;
    }

    /** Lets the adapter add what the agent's output did not show. If the adapter fails, the result stands, with a warning. */
    public AgentResult review(AgentResult result) {
        try {
            return agent.adapter().review(this, result);
        } catch (RuntimeException | LinkageError | AssertionError e) {
            Log.failure("the adapter's review", e, masker::mask);
            warn("refusals may be missing, since the adapter could not review the run: " + e.getMessage());
            return result;
        }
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
        return queried.query(arguments, variables, directory);
    }

    @Override
    public String prompt() {
        return Prompt.of(
                task,
                directory,
                permissions(),
                schema().isPresent() && agent.adapter().passesSchema(this));
    }

    @Override
    public Optional<String> schema() {
        return task.request().schema();
    }

    @Override
    public Optional<String> effort() {
        return task.request().effort();
    }

    /** The time for all rounds together. */
    public Duration taskTimeout() {
        return taskTimeout;
    }

    @Override
    public Optional<String> model() {
        return task.request().model().or(() -> profile().text("model"));
    }

    @Override
    public Isolation isolation() {
        return task.request().isolation();
    }

    @Override
    public Duration timeout() {
        Duration left = taskTimeout.minus(
                task.work().repair().map(RepairRound::timeSpent).orElse(Duration.ZERO));
        return left.isNegative() ? Duration.ZERO : left;
    }

    @Override
    public List<Grant> grants() {
        // The sandbox applies some kinds that an adapter may not know.
        List<String> known = agent.adapter().describe().grantKinds();
        return task.rerun().grants().stream()
                .filter(grant -> known.contains(grant.kind()))
                .toList();
    }

    @Override
    public Profile submittedProfile() {
        return task.submittedProfile();
    }

    @Override
    public Optional<String> conversationId() {
        return task.resumedConversation().map(Conversation::id);
    }

    @Override
    public boolean resumesElsewhere() {
        return RunContext.super.resumesElsewhere() && task.work().repair().isEmpty();
    }

    @Override
    public Usage earlierUsage() {
        return task.resumedConversation().map(Conversation::usage).orElse(Usage.NONE);
    }

    @Override
    public boolean holdsRequests() {
        return task.request().waitForApproval().isPresent() || !rules().isEmpty();
    }

    @Override
    public List<Rule> rules() {
        return rules.rules().stream()
                .filter(rule -> !isSandboxed()
                        || (rule.isDeny() && !rule.pattern().kind().equals(Grant.HOST)))
                .toList();
    }

    @Override
    public boolean mayBeDenied(Refusal call, List<Grant> needs) {
        return rules.judge(
                        List.of(), RuleSet.subjects(call, needs), task.rerun().grants(), place)
                .mayBeDenied();
    }

    /** The rule that denies a call for certain, if there is one. */
    public Optional<Rule> ruleDenying(Grant subject) {
        return rules.denying(List.of(subject), place).map(RuleEntry::rule);
    }

    @Override
    public boolean isSandboxed() {
        return task.isSandboxed();
    }

    @Override
    public boolean mustAsk() {
        return task.defaultSandbox().isPresent() && !isSandboxed();
    }

    @Override
    public Path sessionFolder(Path folder) {
        return sessionFolders.apply(folder);
    }

    @Override
    public boolean isImported() {
        return task.origin().imported() || task.rerun().answersImport();
    }

    @Override
    public Instant startedAt() {
        return startedAt;
    }

    @Override
    public void warn(String message) {
        warnings.accept(message);
    }

    private Prompt.Permissions permissions() {
        List<Rule> notHonoured = rules().isEmpty() ? List.of() : agent.adapter().rulesNotHonoured(this);
        // In the sandbox every command is allowed anyway.
        Stream<Grant> byRule = rules.rules().stream()
                .filter(rule -> !rule.isDeny() && !notHonoured.contains(rule))
                .map(Rule::pattern)
                .filter(pattern -> !isSandboxed() || !pattern.kind().equals(Grant.COMMAND));
        Stream<Grant> hosts =
                isSandboxed() ? settings.sandbox().hosts().stream().map(Grant::host) : Stream.empty();
        return new Prompt.Permissions(
                withoutSecrets(
                        Stream.of(task.rerun().grants().stream(), byRule, hosts).flatMap(some -> some)),
                withoutSecrets(rules.rules().stream().filter(Rule::isDeny).map(Rule::pattern)));
    }

    private List<Grant> withoutSecrets(Stream<Grant> patterns) {
        return patterns.filter(pattern -> masker.showsExactly(pattern.value())).toList();
    }
}
