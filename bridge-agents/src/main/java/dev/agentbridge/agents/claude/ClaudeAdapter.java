package dev.agentbridge.agents.claude;

import com.fasterxml.jackson.databind.JsonNode;
import dev.agentbridge.agents.internal.AgentFiles;
import dev.agentbridge.agents.internal.InstallationProbe;
import dev.agentbridge.agents.internal.Json;
import dev.agentbridge.agents.internal.PermissionLevel;
import dev.agentbridge.agents.internal.Texts;
import dev.agentbridge.model.Grant;
import dev.agentbridge.model.GrantOption;
import dev.agentbridge.model.Refusal;
import dev.agentbridge.model.Rule;
import dev.agentbridge.model.TaskEvent;
import dev.agentbridge.model.Usage;
import dev.agentbridge.spi.AgentAdapter;
import dev.agentbridge.spi.AgentContext;
import dev.agentbridge.spi.AgentDescriptor;
import dev.agentbridge.spi.DirectoryGrants;
import dev.agentbridge.spi.Installation;
import dev.agentbridge.spi.Launch;
import dev.agentbridge.spi.OutputParser;
import dev.agentbridge.spi.RunContext;
import dev.agentbridge.spi.SandboxNeeds;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Stream;

/**
 * Runs {@code claude -p}, with its stdio control protocol when requests are held. Its grants are {@code command}, {@code
 * edit}, {@code read}, {@code host}, {@code tool}, {@code dir} and {@code level:accept-edits}. Stateless and
 * thread-safe.
 */
public final class ClaudeAdapter implements AgentAdapter {
    private static final String NO_BACKGROUND_TASKS = "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS";
    private static final AgentDescriptor DESCRIPTOR = AgentDescriptor.builder("claude")
            // On Windows its Bash tool is Git Bash, and PowerShell is a tool of its own.
            .hasPosixShell(true)
            .installHint(
                    "install it with \"npm install -g @anthropic-ai/claude-code\" and sign in by running \"claude\" once")
            .settings(List.of(PermissionLevel.setting()))
            .grantKinds(List.of(Grant.COMMAND, Grant.EDIT, Grant.READ, Grant.HOST, Grant.TOOL, Grant.DIR, Grant.LEVEL))
            .variables(List.of(
                    "ANTHROPIC_*",
                    "CLAUDE_CODE_*",
                    "CLAUDE_CONFIG_DIR",
                    "DISABLE_AUTOUPDATER",
                    "DISABLE_TELEMETRY",
                    "DISABLE_ERROR_REPORTING"))
            .setsEffort(true)
            .build();

    /** Makes the adapter. */
    public ClaudeAdapter() {}

    /** A parser for the output of {@code claude -p --output-format stream-json --verbose}. */
    public static OutputParser parser(Consumer<TaskEvent> events) {
        return new StreamParser(events, null, Usage.NONE);
    }

    @Override
    public AgentDescriptor describe() {
        return DESCRIPTOR;
    }

    /** As in Claude Code, the "env" of its settings beats the environment. */
    @Override
    public List<String> variables(AgentContext agent) {
        Map<String, String> all = new HashMap<>(agent.environment());
        readSettings(agent).path("env").forEachEntry((name, value) -> all.put(name, value.asText()));
        return Stream.concat(
                        DESCRIPTOR.variables().stream(),
                        CloudProvider.switchedOn(all).flatMap(cloud -> cloud.variables().stream()))
                .toList();
    }

    @Override
    public Installation probe(AgentContext agent) {
        return InstallationProbe.probe(
                agent,
                List.of("--help"),
                List.of("--output-format", "--permission-mode", "--settings", "--setting-sources"),
                List.of("manual"));
    }

    @Override
    public Launch launch(RunContext run) {
        // The mode is always stated, since the owner's default may be wider than the profile's.
        List<String> arguments = new ArrayList<>(List.of(
                "-p",
                "--output-format",
                "stream-json",
                "--verbose",
                "--permission-mode",
                switch (PermissionLevel.of(run)) {
                    case ASK -> run.installation().features().contains("manual") ? "manual" : "default";
                    case ACCEPT_EDITS -> "acceptEdits";
                    case AUTO -> "auto";
                    case FULL -> "bypassPermissions";
                }));
        if (!run.profile().trustsRepository()) {
            arguments.addAll(List.of("--setting-sources", "user"));
        }
        (run.isSandboxed() ? Optional.of(ClaudeNeeds.OWN_SANDBOX_OFF) : PermissionRules.settingsFor(run))
                .ifPresent(settings -> arguments.addAll(List.of("--settings", settings)));
        run.model().ifPresent(model -> arguments.addAll(List.of("--model", model)));
        run.effort().ifPresent(effort -> arguments.addAll(List.of("--effort", effort)));
        ToolSchema.of(run).ifPresent(schema -> arguments.addAll(List.of("--json-schema", schema)));
        run.conversationId().ifPresent(session -> arguments.addAll(List.of("--resume", session)));
        arguments.addAll(run.profile().list("args"));
        // With background tasks off, Claude Code waits for its sub-agents. Workflows still run in the background, and
        // the session state events tell when they have ended.
        Map<String, String> variables = Map.of(
                NO_BACKGROUND_TASKS,
                run.environment().getOrDefault(NO_BACKGROUND_TASKS, "1"),
                "CLAUDE_CODE_EMIT_SESSION_STATE_EVENTS",
                "1");
        String prompt = Texts.withoutMentions(InstructionFiles.prompt(run));
        boolean asksAboutCommands = run.mustAsk()
                && PermissionLevel.of(run).compareTo(PermissionLevel.AUTO) < 0
                && new PermissionRules(readSettings(run)).allowsEveryCommand();
        // Some calls ask in every mode, and in the sandbox the bridge must be there to allow them.
        if (!run.holdsRequests() && !run.isSandboxed() && !asksAboutCommands) {
            return Launch.oneShot(arguments, prompt, events -> new StreamParser(events, null, run.earlierUsage()))
                    .withVariables(variables);
        }
        arguments.addAll(List.of("--input-format", "stream-json", "--permission-prompt-tool", "stdio"));
        return Launch.dialogue(
                        arguments,
                        channel -> new StreamParser(
                                channel::emit,
                                new ControlProtocol(channel, run, prompt, asksAboutCommands),
                                run.earlierUsage()))
                .withVariables(variables);
    }

    @Override
    public boolean passesSchema(RunContext run) {
        return ToolSchema.of(run).isPresent();
    }

    @Override
    public List<Rule> rulesNotHonoured(RunContext run) {
        return List.of();
    }

    @Override
    public SandboxNeeds sandboxNeeds(RunContext run) {
        return new ClaudeNeeds(run, settings(run)).needs();
    }

    @Override
    public List<GrantOption> offer(RunContext run, List<Refusal> refusals) {
        PermissionRules owner = new PermissionRules(readSettings(run));
        List<GrantOption> options = new ArrayList<>();
        boolean editsHelp = false;
        for (Refusal refusal : refusals) {
            if (refusal.reason() != Refusal.Reason.NEEDS_APPROVAL) {
                continue;
            }
            Optional<GrantOption> exact = PermissionRules.exactOption(refusal);
            owner.askRuleCovering(refusal)
                    .filter(rule -> run.grants().isEmpty())
                    .ifPresent(rule -> run.warn("your Claude Code rule " + rule
                            + " beats any grant, so a re-run will be refused again; wait for approval instead"));
            boolean edit = refusal.action().equals(Refusal.EDIT);
            Optional<GrantOption> outside = (edit
                            ? Optional.of(refusal.target())
                            : refusal.resources().stream().skip(1).findFirst())
                    .flatMap(path -> DirectoryGrants.forRefusedPath(path, run))
                    .filter(option ->
                            PermissionRules.isLiteralPath(option.grant().value()));
            // A command that touches a path outside needs that directory as well as its own grant.
            boolean lacksDirectory = !edit
                    && outside.filter(option -> !run.grants().contains(option.grant()))
                            .isPresent();
            exact.filter(option -> !(lacksDirectory && run.grants().contains(option.grant())))
                    .ifPresent(option -> options.add(option.withSuggested(!option.isWide())));
            outside.ifPresent(option -> options.add(option.withSuggested(lacksDirectory || exact.isEmpty())));
            editsHelp |= edit && outside.isEmpty();
        }
        if (refusals.stream()
                .map(Refusal::action)
                .anyMatch(action -> !action.equals(Refusal.NETWORK) && !action.equals(Refusal.TOOL))) {
            options.add(DirectoryGrants.leftToOwner());
        }
        if (editsHelp && PermissionLevel.of(run) == PermissionLevel.ASK) {
            options.add(PermissionLevel.ACCEPT_EDITS.option());
        }
        return options;
    }

    @Override
    public List<String> audit(AgentContext agent) {
        boolean open = new PermissionRules(readSettings(agent)).allowsEveryCommand()
                || agent.profile().list("args").contains("--dangerously-skip-permissions");
        return open
                ? List.of("its settings allow every command, so little or nothing will reach the approval queue")
                : PermissionLevel.audit(agent.profile());
    }

    @Override
    public List<Path> protectedDirectories(AgentContext agent) {
        return List.of(settings(agent));
    }

    /** The owner's settings; none when their file is missing or unreadable. */
    private static JsonNode readSettings(AgentContext agent) {
        try {
            return Json.readLenient(Files.readString(settings(agent).resolve("settings.json")));
        } catch (IOException none) {
            return Json.object();
        }
    }

    private static Path settings(AgentContext agent) {
        return AgentFiles.folder(agent, "CLAUDE_CONFIG_DIR", ".claude");
    }
}
