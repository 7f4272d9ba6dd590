package dev.agentbridge.agents.agy;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.agentbridge.agents.internal.AgentNeeds;
import dev.agentbridge.agents.internal.InstallationProbe;
import dev.agentbridge.agents.internal.PermissionLevel;
import dev.agentbridge.agents.internal.RepositoryFiles;
import dev.agentbridge.model.BridgeException;
import dev.agentbridge.model.Grant;
import dev.agentbridge.model.GrantOption;
import dev.agentbridge.model.Refusal;
import dev.agentbridge.model.TaskEvent;
import dev.agentbridge.model.Usage;
import dev.agentbridge.spi.AgentAdapter;
import dev.agentbridge.spi.AgentContext;
import dev.agentbridge.spi.AgentDescriptor;
import dev.agentbridge.spi.Installation;
import dev.agentbridge.spi.Launch;
import dev.agentbridge.spi.OutputParser;
import dev.agentbridge.spi.RunContext;
import dev.agentbridge.spi.SandboxNeeds;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** Runs {@code agy} in print mode, which cannot hold a request. Its only grant is {@code level}. Stateless and thread-safe. */
public final class AgyAdapter implements AgentAdapter {
    // agy silently truncates a prompt a little above this many bytes, and still reports success.
    private static final int LONGEST_PROMPT = 190_000;
    private static final Duration OWN_TIMEOUT_MARGIN = Duration.ofMinutes(1);
    private static final List<String> VENDOR_HOSTS = List.of(
            "cloudcode-pa.googleapis.com",
            "daily-cloudcode-pa.googleapis.com",
            "generativelanguage.googleapis.com",
            "oauth2.googleapis.com",
            "www.googleapis.com");
    private static final AgentDescriptor DESCRIPTOR = AgentDescriptor.builder("agy")
            .installHint("install Google's Antigravity CLI and sign in by running \"agy\" once")
            .settings(List.of(PermissionLevel.setting()))
            .grantKinds(List.of(Grant.LEVEL))
            .variables(List.of(
                    "AGY_*",
                    "ANTIGRAVITY_*",
                    "GEMINI_*",
                    "GOOGLE_API_KEY",
                    "GOOGLE_CLOUD_*",
                    "GOOGLE_APPLICATION_CREDENTIALS"))
            .maxRequestBytes(180_000)
            .setsEffort(true)
            .build();

    /** Makes the adapter. */
    public AgyAdapter() {}

    /** A parser for agy's {@code stream-json} and {@code json} output. */
    public static OutputParser parser(Consumer<TaskEvent> events) {
        return new PrintParser(events, Usage.NONE);
    }

    @Override
    public AgentDescriptor describe() {
        return DESCRIPTOR;
    }

    @Override
    public Installation probe(AgentContext agent) {
        return InstallationProbe.probe(
                agent,
                List.of("--help"),
                List.of("--output-format"),
                List.of("--settings", "--disable-slash-commands", "--effort"));
    }

    @Override
    public Launch launch(RunContext run) {
        Set<String> flags = run.installation().features();
        List<String> arguments = new ArrayList<>(List.of(
                "--output-format",
                "stream-json",
                "--print-timeout",
                run.timeout().plus(OWN_TIMEOUT_MARGIN).toSeconds() + "s",
                "--add-dir",
                run.directory().toString()));
        if (flags.contains("--disable-slash-commands")) {
            arguments.add("--disable-slash-commands");
        }
        arguments.addAll(
                switch (PermissionLevel.of(run)) {
                    // From 1.5.7, no mode means auto.
                    case ASK ->
                        flags.contains("--settings") || InstallationProbe.isAtLeast(run.installation(), 1, 5, 7)
                                ? List.of("--settings", "{\"agentMode\":\"\"}")
                                : List.of();
                    case ACCEPT_EDITS -> List.of("--mode", "accept-edits");
                    case AUTO -> List.of("--mode", "auto");
                    case FULL -> List.of("--dangerously-skip-permissions");
                });
        run.model().ifPresent(model -> arguments.addAll(List.of("--model", model)));
        if (flags.contains("--effort")) {
            run.effort().ifPresent(effort -> arguments.addAll(List.of("--effort", effort)));
        } else if (run.effort().isPresent()) {
            run.warn("this version of agy has no setting for the reasoning effort, so that was not used");
        }
        run.conversationId().ifPresent(conversation -> arguments.addAll(List.of("--conversation", conversation)));
        arguments.addAll(run.profile().list("args"));
        return Launch.oneShot(arguments, prompt(run), events -> new PrintParser(events, run.earlierUsage()));
    }

    @Override
    public SandboxNeeds sandboxNeeds(RunContext run) {
        Path shared = run.home().resolve(".gemini");
        Path own = shared.resolve("antigravity-cli");
        // Google's refresh tokens can be used again, so a plain copy of the login is safe.
        return AgentNeeds.of(run)
                .settings(AgentNeeds.settingsIn(shared, "config", "skills"))
                .settings(AgentNeeds.settingsIn(own, "skills", "cache/onboarding.json", "antigravity-oauth-token"))
                .caches(List.of(own.resolve("bin"), own.resolve("plugins")))
                .sessions(List.of(own.resolve("conversations"), own.resolve("brain")))
                .endpoints(AgentNeeds.https(VENDOR_HOSTS))
                .telemetry(List.of("play.googleapis.com", "antigravity-unleash.goog"))
                .variables(Map.of("AGY_CLI_DISABLE_AUTO_UPDATE", "true"))
                .build();
    }

    @Override
    public List<GrantOption> offer(RunContext run, List<Refusal> refusals) {
        List<PermissionLevel> cures = refusals.stream()
                .map(refusal ->
                        refusal.action().equals(Refusal.EDIT) ? PermissionLevel.ACCEPT_EDITS : PermissionLevel.AUTO)
                .toList();
        List<PermissionLevel> offered = Stream.of(PermissionLevel.values())
                .filter(level ->
                        level.compareTo(PermissionLevel.of(run)) > 0 && level.compareTo(Collections.min(cures)) >= 0)
                .toList();
        Optional<PermissionLevel> enough = offered.stream()
                .filter(level -> level.compareTo(Collections.max(cures)) >= 0)
                .findFirst();
        // If the run already had a level that should have been enough, offer it again: the bridge then tells the owner
        // that the grant did not help.
        Stream<PermissionLevel> didNotHelp = Stream.of(PermissionLevel.of(run))
                .filter(level ->
                        run.grants().contains(level.option().grant()) && level.compareTo(Collections.min(cures)) >= 0);
        return Stream.concat(didNotHelp, offered.stream())
                .map(level -> level.option().withSuggested(enough.equals(Optional.of(level))))
                .toList();
    }

    @Override
    public List<String> audit(AgentContext agent) {
        return agent.profile().list("args").contains("--dangerously-skip-permissions")
                ? List.of("its arguments allow everything, so nothing will reach the approval queue")
                : PermissionLevel.audit(agent.profile());
    }

    private static String prompt(RunContext run) {
        return Stream.of(
                        RepositoryFiles.promptWithInstructions(run),
                        run.prompt() + "\nRead the repository's AGENTS.md first, and follow it.\n")
                .filter(prompt -> prompt.getBytes(UTF_8).length <= LONGEST_PROMPT)
                .findFirst()
                .orElseThrow(() -> new BridgeException(
                        BridgeException.Code.INVALID_REQUEST,
                        "with its owned paths the prompt is past the limit of " + LONGEST_PROMPT
                                + " bytes that agy reads whole; shorten it"));
    }
}
