package dev.agentbridge.cli;

import dev.agentbridge.AgentBridge;
import dev.agentbridge.ApplyOptions;
import dev.agentbridge.model.Plan;
import dev.agentbridge.model.PlanStatus;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;

/** Runs what is left of a plan. */
final class PlanCommand extends BridgeCommand {
    private final Supplier<Path> file = syntax.parameter("FILE", Path.class, "The plan, in JSON.");
    private final Supplier<Path> workspace = workspaceOption("The directory to work on, unless the plan names one.");
    private final Supplier<Boolean> dryRun =
            syntax.flag("--dry-run", "Show the steps and their states, and start nothing.");
    private final Supplier<Boolean> apply =
            syntax.flag("--apply", "Apply the whole result if every step is done, and otherwise nothing.");

    PlanCommand() {
        super(
                "Run a plan's steps side by side. Run it again to do what is left or has changed.",
                "agent-bridge plan export.json --apply");
    }

    @Override
    void configure(AgentBridge.Builder builder) {
        askOnTerminal(builder);
    }

    @Override
    ExitCode execute() throws InterruptedException {
        if (dryRun.get() && apply.get()) {
            throw Stop.usage("--dry-run changes nothing; drop it, or --apply");
        }
        Plan plan = bridge().plans().read(resolve(file.get()), workspace.get());
        PlanStatus status = dryRun.get() ? bridge().plans().status(plan) : run(plan);
        Optional<Report> applied = status.result()
                .filter(task -> apply.get()
                        && task.hasUnappliedWork()
                        && !task.changes().isEmpty()
                        && !cli().isInterrupted())
                .map(task -> ApplyStep.run(this, task, ApplyOptions.toCheckout()));
        PlanReport report = new PlanReport(
                applied.isPresent() && !cli().isInterrupted() ? bridge().plans().status(plan) : status,
                applied,
                text());
        print(report::document, () -> report.text(!dryRun.get()));
        return dryRun.get() ? ExitCode.DONE : cli().isInterrupted() ? ExitCode.CANCELED : report.exitCode();
    }

    private PlanStatus run(Plan plan) throws InterruptedException {
        Map<String, ProgressView> views = new ConcurrentHashMap<>();
        try {
            return bridge().plans()
                    .run(
                            plan,
                            (step, event) -> views.computeIfAbsent(
                                            step, id -> new ProgressView(terminal(), text().commands, task -> id + " "))
                                    .accept(event));
        } finally {
            views.values().forEach(ProgressView::close);
        }
    }
}
