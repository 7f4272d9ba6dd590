package dev.agentbridge.cli;

import static java.util.stream.Collectors.joining;

import dev.agentbridge.model.AgentStatus;
import dev.agentbridge.model.Proposal;
import dev.agentbridge.model.Remedy;
import dev.agentbridge.model.SafeText;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;

/** Proposes settings for a repository, and stores them once they are agreed. */
final class InitCommand extends BridgeCommand {
    private final Supplier<Path> workspace = workspaceOption("A directory of the repository.");
    private final Supplier<Boolean> yes = yesFlag();

    InitCommand() {
        super(
                "Find the agents, the build and the sandbox, and store settings for this repository. Nothing is written into it.",
                "agent-bridge init --yes");
    }

    @Override
    ExitCode execute() {
        Proposal proposal = bridge().rules().propose(workspace.get());
        terminal().note(describe(proposal));
        confirm(yes.get(), "", "Store these settings?");
        bridge().rules().accept(proposal);
        return print(
                () -> document(proposal),
                () -> "Stored. Next: agent-bridge delegate "
                        + (proposal.verify().isPresent() ? "--apply" : "--verify \"your test command\"")
                        + " \"what to do\"");
    }

    private static JsonObject document(Proposal proposal) {
        return new JsonObject()
                .text("workspace", proposal.workspace())
                .texts("agents", usable(proposal))
                .text("build", proposal.build().orElse(null))
                .text("verify", proposal.verify().orElse(null))
                .texts("setup", proposal.setup())
                .flag("sandbox", proposal.sandbox().problem().isEmpty())
                .text("sandbox_problem", proposal.sandbox().problem().orElse(null))
                .document(
                        "rules",
                        JsonObject.array(
                                proposal.rules().stream().map(rule -> new JsonObject().text("allow", rule.pattern()))))
                .texts("notes", proposal.notes());
    }

    private String describe(Proposal proposal) {
        List<String> lines = new ArrayList<>(List.of(
                "Settings for " + proposal.workspace(),
                TaskText.field("Agents", usable(proposal).isEmpty() ? "none" : String.join(", ", usable(proposal))),
                TaskText.field("Build", proposal.build().orElse("not recognised")),
                TaskText.field("Verify", proposal.verify().orElse("none"))));
        proposal.setup().forEach(command -> lines.add(TaskText.field("Setup", command)));
        lines.add(TaskText.field(
                "Sandbox",
                proposal.sandbox()
                        .problem()
                        .map(problem -> "not available: " + problem)
                        .orElse("on")));
        proposal.rules().forEach(rule -> lines.add(TaskText.field("Rule", rule.toString())));
        List<String> lapses = bridge().rules().warnings(proposal.workspace());
        proposal.notes()
                .forEach(note ->
                        lines.add(Hints.addTo(note, lapses.contains(note) ? Hints.flag(Remedy.MOVE_SETTINGS) : "")));
        return lines.stream().map(SafeText::line).collect(joining("\n"));
    }

    private static List<String> usable(Proposal proposal) {
        return proposal.agents().stream()
                .filter(agent -> agent.problem().isEmpty())
                .map(AgentStatus::name)
                .toList();
    }
}
