package dev.agentbridge.internal.setup;

import dev.agentbridge.internal.config.ConfigSource;
import dev.agentbridge.internal.os.Platform;
import dev.agentbridge.internal.permission.rules.Place;
import dev.agentbridge.model.AgentStatus;
import dev.agentbridge.model.BridgeException;
import dev.agentbridge.model.Proposal;
import dev.agentbridge.model.Rule;
import dev.agentbridge.model.SandboxStatus;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** Looks at a repository and this machine, and proposes settings. It runs nothing of the repository's, and writes nothing there. Thread-safe. */
public record Proposals(
        ConfigSource configs,
        Supplier<List<AgentStatus>> agents,
        Function<Path, SandboxStatus> sandbox,
        Map<String, String> environment) {
    /** Commands for looking round. Those with an option that runs a program, such as find and rg, are left out. */
    private static final List<String> LOOKING = List.of(
            "git status *",
            "git diff *",
            "git log *",
            "git show *",
            "cd *",
            "pwd",
            "ls *",
            "cat *",
            "head *",
            "tail *",
            "wc *",
            "grep *",
            "echo *");

    private record Proposed(
            Path workspace,
            List<AgentStatus> agents,
            SandboxStatus sandbox,
            Optional<String> build,
            Optional<String> verify,
            List<String> setup,
            List<Rule> rules,
            List<String> notes)
            implements Proposal {}

    public Proposal propose(Path directory) {
        Path real = Platform.real(directory);
        Path top = Place.checkoutAround(real)
                .filter(found -> Files.isDirectory(real))
                .orElseThrow(() -> new BridgeException(
                        BridgeException.Code.INVALID_REQUEST,
                        real + " is not a directory in a git repository; go to one, or run \"git init\" first"));
        Optional<Build> build = Build.in(top);
        SandboxStatus box = sandbox.apply(top);
        Stream<String> patterns = box.problem().isEmpty()
                ? Stream.of()
                : Stream.concat(LOOKING.stream(), build.stream().flatMap(found -> found.routine().stream()));
        List<AgentStatus> found = agents.get();
        return new Proposed(
                top,
                found,
                box,
                build.map(Build::name),
                build.flatMap(Build::verify),
                build.map(Build::setup).orElse(List.of()),
                patterns.map(pattern -> Rule.allow("command:" + pattern)).toList(),
                notes(top, build, box, found));
    }

    private List<String> notes(Path top, Optional<Build> build, SandboxStatus box, List<AgentStatus> found) {
        List<String> notes = new ArrayList<>();
        if (found.stream().allMatch(agent -> agent.problem().isPresent())) {
            notes.add("No agent can be used yet, so install one and sign in.");
        }
        if (build.flatMap(Build::verify).isEmpty()) {
            notes.add(
                    "No command that runs the tests was found, so nothing checks a task's changes. Give each task a verify command, or set \"verify\" under \"workspaces\" in the configuration.");
        }
        build.map(Build::program)
                .filter(program -> !program.startsWith(".")
                        && Platform.OS.findProgram(program, environment).isEmpty())
                .ifPresent(program ->
                        notes.add(program + " is not on PATH, so the verify command will fail until it is."));
        if (box.problem().isPresent()) {
            notes.add(
                    "Without the sandbox, these rules let an agent read your files, and run its own code through the build, with all of your rights.");
        }
        List<String> overriding = configs.currentFor(top).keysConfigured();
        if (!overriding.isEmpty()) {
            notes.add("Your configuration sets " + String.join(" and ", overriding)
                    + " for this workspace, and that wins over what is stored here.");
        }
        notes.addAll(configs.currentFor(top).lapses());
        return List.copyOf(notes);
    }
}
