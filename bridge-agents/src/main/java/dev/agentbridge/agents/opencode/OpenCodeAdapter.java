package dev.agentbridge.agents.opencode;

import static java.util.Comparator.comparing;

import dev.agentbridge.agents.acp.SessionSetup;
import dev.agentbridge.agents.internal.InstallationProbe;
import dev.agentbridge.agents.internal.RepositoryFiles;
import dev.agentbridge.model.Grant;
import dev.agentbridge.model.GrantOption;
import dev.agentbridge.model.Refusal;
import dev.agentbridge.model.Rule;
import dev.agentbridge.model.TaskEvent;
import dev.agentbridge.spi.AgentAdapter;
import dev.agentbridge.spi.AgentContext;
import dev.agentbridge.spi.AgentDescriptor;
import dev.agentbridge.spi.AgentResult;
import dev.agentbridge.spi.Installation;
import dev.agentbridge.spi.Launch;
import dev.agentbridge.spi.OutputParser;
import dev.agentbridge.spi.RunContext;
import dev.agentbridge.spi.SandboxNeeds;
import dev.agentbridge.spi.Setting;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.stream.Stream;

/**
 * Runs {@code opencode run}, or {@code opencode acp} when requests are held. Its grants are {@code command}, {@code
 * edit}, {@code permission} and {@code auto}, and the owner's denies survive them all. Stateless and thread-safe.
 */
public final class OpenCodeAdapter implements AgentAdapter {
    static final String STANDALONE = "--standalone";

    private static final Grant AUTO = new Grant("auto", "");
    private static final AgentDescriptor DESCRIPTOR = AgentDescriptor.builder("opencode")
            .installHint("install it with \"npm install -g @opencode/cli\" and run \"opencode auth login\"")
            .settings(List.of(Setting.flag("auto_approve")))
            .grantKinds(List.of(Grant.COMMAND, Grant.EDIT, GrantConfig.PERMISSION, AUTO.kind()))
            .variables(List.of("OPENCODE_*"))
            .setsEffort(true)
            .build();

    /** Makes the adapter. */
    public OpenCodeAdapter() {}

    /** A parser for the output of {@code opencode run --format json}, of either major version. */
    public static OutputParser parser(Consumer<TaskEvent> events) {
        return new RunParser(events);
    }

    @Override
    public AgentDescriptor describe() {
        return DESCRIPTOR;
    }

    @Override
    public Installation probe(AgentContext agent) {
        return InstallationProbe.probe(
                agent, List.of("run", "--help"), List.of("--format"), List.of(STANDALONE, "--auto", "--print-logs"));
    }

    @Override
    public Launch launch(RunContext run) {
        if (!isVersion2(run) && !run.profile().trustsRepository()) {
            RepositoryPlugins.requireNone(run);
        }
        if (run.isSandboxed() && run.profile().trustsRepository()) {
            OpenCodeNeeds.requireNoAddressInRepository(run);
        }
        boolean auto = approvesAll(run);
        boolean live = canHold(run) && (!run.rules().isEmpty() || !SessionMover.movesWithNextRun(run));
        Map<String, String> variables = new HashMap<>(isolationVariables(run));
        GrantConfig config = new GrantConfig(
                run, live ? RulesInForce.permissionsToAskAbout(run) : List.of(), run.mustAsk() && !auto);
        config.content(live && !isVersion2(run)).ifPresent(content -> variables.put(GrantConfig.VARIABLE, content));
        String prompt = (run.profile().trustsRepository() ? run.prompt() : RepositoryFiles.promptWithInstructions(run))
                + (isVersion2(run) ? SubAgentReview.INSTRUCTION : "");
        if (live) {
            return liveLaunch(run, variables, prompt, new RulesInForce(run, auto, config.ownerRules()));
        }
        Optional<String> session = SessionMover.resumable(run);
        List<String> arguments = new ArrayList<>(List.of("run", "--format", "json"));
        if (isVersion2(run)) {
            // A shared background service would keep this run's grant for later runs.
            arguments.add(STANDALONE);
        }
        arguments.addAll(logArguments(run, "ERROR"));
        if (auto) {
            arguments.add("--auto");
        }
        arguments.addAll(ModelChoice.arguments(run));
        session.ifPresent(id -> arguments.addAll(List.of("--session", id)));
        arguments.addAll(run.profile().list("args"));
        return Launch.oneShot(arguments, prompt, RunParser::new).withVariables(variables);
    }

    @Override
    public AgentResult review(RunContext run, AgentResult result) {
        // A successful run's usage is partial only if it had sub-agents, so other runs need no review.
        return result.conversationId()
                .filter(session -> isVersion2(run)
                        && result.failure().isEmpty()
                        && result.usage().isPartial())
                .map(session -> SubAgentReview.complete(run, result, session))
                .orElse(result);
    }

    @Override
    public List<Rule> rulesNotHonoured(RunContext run) {
        // Where everything is approved, an allow is met without asking.
        return (canHold(run) ? RulesInForce.HONOURED.missedIn(run) : run.rules())
                .stream().filter(rule -> rule.isDeny() || !approvesAll(run)).toList();
    }

    @Override
    public SandboxNeeds sandboxNeeds(RunContext run) {
        return new OpenCodeNeeds(run, protectedDirectories(run)).needs();
    }

    @Override
    public List<GrantOption> offer(RunContext run, List<Refusal> refusals) {
        List<RequiredPermission> requirements = refusals.stream()
                .filter(refusal -> refusal.reason() == Refusal.Reason.NEEDS_APPROVAL)
                .map(refusal -> RequiredPermission.of(refusal, run))
                .toList();
        Optional<OwnerRules> rules = requirements.isEmpty() ? Optional.empty() : OwnerRules.read(run);
        List<GrantOption> options = new ArrayList<>();
        for (RequiredPermission required : requirements) {
            // If the rules cannot be read, the fact that opencode asked shows that none denies the call. That does not
            // hold for an imported task, which ran under another machine's rules.
            boolean exact = required.isExact()
                    && rules.map(known -> required.resources().stream()
                                    .noneMatch(resource -> known.denies(required.permission(), resource)))
                            .orElse(!run.isImported());
            if (exact) {
                // opencode lists every part of a compound command, including those that this run was granted already.
                List<GrantOption> lacking = required.options().stream()
                        .filter(option -> !run.grants().contains(option.grant()))
                        .toList();
                (lacking.isEmpty() ? required.options() : lacking)
                        .forEach(option -> options.add(option.withSuggested(true)));
            }
            if (rules.isPresent() && required.hasPermission()) {
                options.add(required.wholePermission().withSuggested(!exact));
            }
        }
        if (!run.grants().contains(AUTO)) {
            options.add(GrantOption.of(AUTO, "everything that your rules do not deny")
                    .withWide(true));
        }
        // Suggested options go first, so that when duplicates are dropped it is the suggested one that stays.
        return options.stream()
                .sorted(comparing(option -> !option.isSuggested()))
                .toList();
    }

    @Override
    public List<String> audit(AgentContext agent) {
        if (agent.profile().flag("auto_approve") || agent.profile().list("args").contains("--auto")) {
            return List.of(
                    "the profile approves everything that is not denied, so nothing will reach the approval queue");
        }
        return OwnerRules.read(agent)
                .map(
                        rules -> rules.asksFor(RequiredPermission.BASH) || rules.asksFor(RequiredPermission.EDIT)
                                ? List.<String>of()
                                : List.of(
                                        "its settings allow every command and edit, so with the sandbox turned off nothing will reach the approval queue; set \"permission\": {\"bash\": \"ask\"} in opencode.json"))
                .orElse(List.of("its permission rules could not be read; run \"opencode debug config\" to see why"));
    }

    @Override
    public List<Path> protectedDirectories(AgentContext agent) {
        Path settings = OpenCodeNeeds.folder(agent, "XDG_CONFIG_HOME", ".config");
        Stream<Path> named = Stream.of("OPENCODE_CONFIG", "OPENCODE_CONFIG_DIR")
                .map(agent.environment()::get)
                .filter(path -> path != null && !path.isEmpty())
                .map(agent.home()::resolve);
        return Stream.concat(Stream.of(settings, agent.home().resolve(".opencode")), named)
                .toList();
    }

    private static boolean approvesAll(RunContext run) {
        return run.isSandboxed() || run.grants().contains(AUTO) || run.profile().flag("auto_approve");
    }

    /** The server takes none of the flags of "run". Where everything is approved, only a deny is worth asking about. */
    private static boolean canHold(RunContext run) {
        return run.holdsRequests()
                && run.profile().list("args").isEmpty()
                && (!approvesAll(run) || run.rules().stream().anyMatch(Rule::isDeny));
    }

    private static Launch liveLaunch(RunContext run, Map<String, String> variables, String prompt, RulesInForce rules) {
        if (SessionMover.movesWithNextRun(run)) {
            run.warn(
                    "opencode 2 cannot follow rules in a session that has moved to a new worktree, so a new one was started");
        }
        SessionSetup session = new SessionSetup(run, new OpenCodeDialect(isVersion2(run)), prompt)
                .resuming(SessionMover.movesWithNextRun(run) ? Optional.empty() : SessionMover.resumable(run))
                .allowing(rules::wouldBeAllowed);
        if (isVersion2(run)) {
            variables.put("OPENCODE_SERVER_PASSWORD", UUID.randomUUID().toString());
            return Launch.dialogue(List.of("acp"), session::open).withVariables(variables);
        }
        LocalServer server = LocalServer.reserve();
        variables.putAll(server.variables());
        return Launch.dialogue(
                        Stream.of(List.of("acp"), server.arguments(), logArguments(run, "INFO"))
                                .flatMap(List::stream)
                                .toList(),
                        channel -> new SubAgentRequests(
                                session.open(channel),
                                channel,
                                server,
                                RepositoryFiles.root(run.directory()),
                                (call, needs) -> rules.wouldBeAllowed(needs) && !run.mayBeDenied(call, needs)))
                .withVariables(variables);
    }

    /**
     * Turns on 1.x's log, which is the only sign that it is waiting on an exhausted free tier or on a sub-agent's
     * permission request.
     */
    private static List<String> logArguments(RunContext run, String level) {
        return !isVersion2(run) && run.installation().features().contains("--print-logs")
                ? List.of("--print-logs", "--log-level", level)
                : List.of();
    }

    static boolean isVersion2(AgentContext agent) {
        return agent.installation().features().contains(STANDALONE)
                || (!agent.installation().version().isEmpty() && InstallationProbe.isAtLeast(agent.installation(), 2));
    }

    /** Asks opencode something without letting it load an untrusted repository's settings. */
    static AgentContext.Reply ask(AgentContext agent, String... arguments) {
        return agent.query(List.of(arguments), isolationVariables(agent));
    }

    /**
     * The variables that stop opencode from loading an untrusted repository's opencode.json, which would override the
     * owner's deny rules.
     */
    private static Map<String, String> isolationVariables(AgentContext agent) {
        return agent.profile().trustsRepository() ? Map.of() : Map.of("OPENCODE_DISABLE_PROJECT_CONFIG", "1");
    }
}
