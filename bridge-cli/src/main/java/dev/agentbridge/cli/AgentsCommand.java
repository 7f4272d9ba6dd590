package dev.agentbridge.cli;

import static java.util.stream.Collectors.joining;

import dev.agentbridge.model.AgentStatus;
import dev.agentbridge.model.SafeText;
import dev.agentbridge.model.SandboxStatus;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/** Says which agents can be used. */
final class AgentsCommand extends BridgeCommand {

    AgentsCommand() {
        super(
                "Show which agents are installed, whether the sandbox works, and what to do if not.",
                "agent-bridge agents");
    }

    @Override
    ExitCode execute() {
        List<AgentStatus> agents = bridge().agents();
        SandboxStatus sandbox = bridge().sandbox();
        return print(
                () -> JsonObject.array(agents.stream().map(agent -> document(agent, sandbox))),
                () -> agents.stream().map(this::describe).collect(joining("\n")) + "\n\n" + describe(sandbox));
    }

    private static JsonObject document(AgentStatus agent, SandboxStatus sandbox) {
        return new JsonObject()
                .text("name", agent.name())
                .text("type", agent.type())
                .flag("available", agent.problem().isEmpty())
                .text("executable", agent.executable().orElse(null))
                .text("version", agent.version().orElse(null))
                .text("problem", agent.problem().orElse(null))
                .texts("warnings", agent.warnings())
                .text("cooling_until", agent.coolingUntil().orElse(null))
                .flag("boxed", agent.whyUnboxed().isEmpty())
                .text("why_unboxed", agent.whyUnboxed().orElse(null))
                .text("key", agent.keyPlace().name().toLowerCase(Locale.ROOT))
                .flag("sandbox_available", sandbox.problem().isEmpty())
                .text("sandbox_problem", sandbox.problem().orElse(null));
    }

    private String describe(AgentStatus agent) {
        List<String> lines = new ArrayList<>();
        String name = Style.BOLD.on(terminal(), agent.name())
                + (agent.name().equals(agent.type()) ? "" : " (" + agent.type() + ")");
        lines.add(name + ": "
                + SafeText.line(agent.problem()
                        .map(problem -> "unavailable: " + problem)
                        .orElseGet(() -> agent.version().orElse("installed") + " at "
                                + agent.executable().orElseThrow())));
        if (agent.problem().isEmpty()) {
            lines.add("  " + SafeText.line(boxing(agent)));
        }
        agent.coolingUntil()
                .ifPresent(until -> lines.add(
                        "  its quota is spent, so pools skip it until " + until.truncatedTo(ChronoUnit.SECONDS)));
        agent.warnings()
                .forEach(
                        warning -> lines.add("  " + Style.YELLOW.on(terminal(), "warning: ") + SafeText.line(warning)));
        return String.join("\n", lines);
    }

    private static String boxing(AgentStatus agent) {
        return agent.whyUnboxed()
                .map(why -> "gets no box, so its commands can read its key: " + why)
                .orElseGet(() -> "runs in a box, and "
                        + switch (agent.keyPlace()) {
                            case RELAY -> "its key stays outside, in the relay";
                            case LOGIN -> "its login's refresh token stays outside";
                            case AGENT -> "any key or token that it has is in there with it";
                        });
    }

    private String describe(SandboxStatus sandbox) {
        return Style.BOLD.on(terminal(), "The sandbox")
                + SafeText.line(sandbox.problem()
                        .map(problem -> " cannot start: " + problem)
                        .orElseGet(() -> " works, with " + sandbox.description().orElseThrow()
                                + (sandbox.isEnabled()
                                        ? ", and is on by default."
                                        : ", but sandbox.enabled turns it off.")));
    }
}
