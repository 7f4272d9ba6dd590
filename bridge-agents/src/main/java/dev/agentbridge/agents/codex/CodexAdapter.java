package dev.agentbridge.agents.codex;

import dev.agentbridge.agents.internal.AgentFiles;
import dev.agentbridge.agents.internal.HonouredRules;
import dev.agentbridge.agents.internal.InstallationProbe;
import dev.agentbridge.agents.internal.Json;
import dev.agentbridge.agents.internal.RepositoryFiles;
import dev.agentbridge.model.Failure;
import dev.agentbridge.model.Grant;
import dev.agentbridge.model.GrantOption;
import dev.agentbridge.model.Refusal;
import dev.agentbridge.model.Rule;
import dev.agentbridge.model.TaskEvent;
import dev.agentbridge.model.Usage;
import dev.agentbridge.spi.AgentAdapter;
import dev.agentbridge.spi.AgentContext;
import dev.agentbridge.spi.AgentDescriptor;
import dev.agentbridge.spi.AgentResult;
import dev.agentbridge.spi.DirectoryGrants;
import dev.agentbridge.spi.Installation;
import dev.agentbridge.spi.Launch;
import dev.agentbridge.spi.OutputParser;
import dev.agentbridge.spi.RunContext;
import dev.agentbridge.spi.SandboxNeeds;
import dev.agentbridge.spi.Setting;
import java.nio.file.Path;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/**
 * Runs {@code codex exec}, or {@code codex app-server} when requests are held. Its grants are {@code dir}, {@code
 * network} and {@code tool}, and none turns the sandbox off. Stateless and thread-safe.
 */
public final class CodexAdapter implements AgentAdapter {
    static final Grant NETWORK = new Grant("network", "");

    private static final AgentDescriptor DESCRIPTOR = AgentDescriptor.builder("codex")
            .installHint("install it with \"npm install -g @openai/codex\" and run \"codex login\"")
            .settings(List.of(
                    Setting.choice(
                            "sandbox",
                            List.of(SandboxConfig.READ_ONLY, SandboxConfig.WORKSPACE_WRITE, SandboxConfig.OFF)),
                    Setting.list("writable_dirs"),
                    Setting.flag("network")))
            .grantKinds(List.of(Grant.TOOL, Grant.DIR, NETWORK.kind()))
            .variables(List.of("CODEX_*", "OPENAI_*", "AZURE_OPENAI_*"))
            .setsEffort(true)
            .build();

    /** Makes the adapter. */
    public CodexAdapter() {}

    /**
     * A parser for the output of {@code codex exec --json}. That output leaves most refused writes out; in a task the
     * adapter adds them from codex's session file.
     */
    public static OutputParser parser(Consumer<TaskEvent> events) {
        return new ExecParser(events, new SandboxDenialDetector(true, true), Usage.NONE);
    }

    @Override
    public AgentDescriptor describe() {
        return DESCRIPTOR;
    }

    @Override
    public Installation probe(AgentContext agent) {
        return InstallationProbe.probe(
                agent, List.of("exec", "--help"), List.of("--json", "--sandbox", "--cd", "--add-dir"), List.of());
    }

    @Override
    public Launch launch(RunContext run) {
        SandboxConfig sandbox = new SandboxConfig(run);
        String prompt = run.profile().trustsRepository() ? run.prompt() : RepositoryFiles.promptWithInstructions(run);
        List<String> own = run.profile().list("args");
        List<String> arguments = new ArrayList<>();
        if (usesAppServer(run)) {
            arguments.add("app-server");
            arguments.addAll(own);
            arguments.addAll(sandbox.overrides(sandbox.writableDirectories()));
            arguments.addAll(ToolGrants.overrides(run));
            arguments.addAll(AppServerDialogue.signInOverrides(run));
            return Launch.dialogue(arguments, channel -> AppServerDialogue.start(channel, run, sandbox, prompt));
        }
        arguments.addAll(List.of("exec", "--json"));
        sandbox.mode().ifPresent(mode -> arguments.addAll(List.of("--sandbox", mode)));
        arguments.addAll(
                List.of("--skip-git-repo-check", "--cd", run.directory().toString(), "--color", "never"));
        arguments.addAll(own);
        arguments.addAll(List.of("-c", "approval_policy=\"never\""));
        // The empty list clears the directories that a resumed thread would otherwise keep.
        arguments.addAll(sandbox.overrides(List.of()));
        arguments.addAll(ToolGrants.overrides(run));
        sandbox.writableDirectories().forEach(directory -> arguments.addAll(List.of("--add-dir", directory)));
        run.model().ifPresent(model -> arguments.addAll(List.of("--model", model)));
        run.effort().ifPresent(effort -> arguments.addAll(List.of("-c", "model_reasoning_effort=\"" + effort + "\"")));
        Optional<String> schema =
                StrictSchema.of(run).filter(any -> passesSchema(run)).map(Json::write);
        schema.ifPresent(any -> arguments.addAll(List.of("--output-schema", Launch.FILE)));
        run.conversationId().ifPresent(thread -> arguments.addAll(List.of("resume", thread)));
        arguments.add("-");
        Launch launch = Launch.oneShot(
                arguments, prompt, events -> new ExecParser(events, sandbox.denialDetector(), run.earlierUsage()));
        return schema.map(launch::withFile).orElse(launch);
    }

    /** {@code exec} takes the schema as a file, which it could not read from inside the sandbox. */
    @Override
    public boolean passesSchema(RunContext run) {
        return StrictSchema.of(run).isPresent() && (usesAppServer(run) || !run.isSandboxed());
    }

    @Override
    public AgentResult review(RunContext run, AgentResult result) {
        AgentResult reviewed = result.conversationId()
                .map(thread -> new SessionReview(run, new SandboxConfig(run).denialDetector())
                        .complete(result, run.sessionFolder(settings(run).resolve("sessions")), thread))
                .orElse(result);
        return result.failure()
                .filter(failure -> failure.cause() == Failure.Cause.QUOTA)
                .flatMap(failure -> QuotaResetTime.in(failure.message(), ZonedDateTime.now(ZoneId.systemDefault())))
                .map(wait -> reviewed.toBuilder().retryAfter(wait).build())
                .orElse(reviewed);
    }

    /** codex asks only about what leaves its own sandbox, and no rule lets a command do that.  */
    @Override
    public List<Rule> rulesNotHonoured(RunContext run) {
        return suitsAppServer(run.profile().list("args"))
                ? new HonouredRules(Set.of(Grant.EDIT, Grant.READ, Grant.TOOL), Set.of()).missedIn(run)
                : run.rules();
    }

    @Override
    public SandboxNeeds sandboxNeeds(RunContext run) {
        new SandboxConfig(run).requireReplaceable();
        return new CodexNeeds(run).needs();
    }

    @Override
    public List<GrantOption> offer(RunContext run, List<Refusal> refusals) {
        List<GrantOption> options = new ArrayList<>(ToolGrants.offer(refusals));
        if (refusals.stream().anyMatch(refusal -> refusal.permission().equals(RejectionMessages.LIVE_APPROVAL))) {
            run.warn("codex runs a forced removal, or a command under a \"prompt\" rule, only when it is approved while"
                    + " codex waits; no grant does that, so delegate the task again and wait for approval");
        }
        List<Refusal> bySandbox = refusals.stream()
                .filter(refusal -> refusal.reason() != Refusal.Reason.DENIED_BY_RULE
                        && !refusal.permission().equals(RejectionMessages.LIVE_APPROVAL)
                        && !(refusal.action().equals(Refusal.TOOL)
                                && !refusal.target().equals(ServerRequests.PERMISSIONS_TOOL)))
                .toList();
        if (!bySandbox.isEmpty()) {
            SandboxConfig sandbox = new SandboxConfig(run);
            sandbox.whyGrantsCannotApply()
                    .ifPresentOrElse(run::warn, () -> options.addAll(sandboxGrantOptions(run, sandbox, bySandbox)));
        }
        return options;
    }

    private static List<GrantOption> sandboxGrantOptions(
            RunContext run, SandboxConfig sandbox, List<Refusal> refusals) {
        List<GrantOption> options = new ArrayList<>();
        refusals.stream()
                .flatMap(SandboxDenialDetector::refusedPaths)
                .flatMap(path -> DirectoryGrants.forRefusedPath(path, run).stream())
                .filter(option -> !run.grants().contains(option.grant()))
                .forEach(option -> options.add(option.withSuggested(true)));
        options.add(DirectoryGrants.leftToOwner());
        if (!sandbox.hasNetwork()) {
            options.add(GrantOption.of(NETWORK, "the network, from inside the sandbox")
                    .withSuggested(refusals.stream()
                            .anyMatch(refusal -> refusal.action().equals(Refusal.NETWORK))));
        }
        return options;
    }

    @Override
    public List<String> audit(AgentContext agent) {
        boolean off = agent.profile()
                        .text("sandbox")
                        .filter(SandboxConfig.OFF::equals)
                        .isPresent()
                || agent.profile().list("args").stream()
                        .anyMatch(Set.of("--dangerously-bypass-approvals-and-sandbox", "--yolo")::contains);
        return off
                ? List.of("its sandbox is off, so everything is allowed and nothing will reach the approval queue")
                : List.of();
    }

    @Override
    public List<Path> protectedDirectories(AgentContext agent) {
        return List.of(settings(agent));
    }

    static Path settings(AgentContext agent) {
        return AgentFiles.folder(agent, "CODEX_HOME", ".codex");
    }

    /** A forced removal asks whatever the settings say, and in the sandbox only the server lets the bridge allow it. */
    private static boolean usesAppServer(RunContext run) {
        return (run.holdsRequests() || run.isSandboxed())
                && suitsAppServer(run.profile().list("args"));
    }

    /** The server takes only some of the flags of {@code exec}, and dropping the others could widen the run. */
    private static boolean suitsAppServer(List<String> arguments) {
        return IntStream.range(0, arguments.size())
                .allMatch(i -> i % 2 == 1
                        || Set.of("-c", "--config", "--enable", "--disable").contains(arguments.get(i)));
    }
}
