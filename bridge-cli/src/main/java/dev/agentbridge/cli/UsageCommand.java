package dev.agentbridge.cli;

import dev.agentbridge.model.DailyUsage;
import dev.agentbridge.model.Durations;
import java.util.List;
import java.util.Locale;

/** Totals what was consumed. */
final class UsageCommand extends BridgeCommand {

    UsageCommand() {
        super("Total tokens, time and reported cost by day and agent.", "agent-bridge usage --json");
    }

    @Override
    ExitCode execute() {
        List<DailyUsage> totals = bridge().usage();
        return print(
                () -> JsonObject.array(totals.stream()
                        .map(total -> new JsonObject()
                                .text("day", total.day())
                                .text("agent", total.agent())
                                .number("runs", total.runs())
                                .number("duration_ms", total.time().toMillis())
                                .usage(total.usage()))),
                () -> {
                    Table table = new Table("DAY", "AGENT", "RUNS", "TIME", "INPUT", "OUTPUT", "COST", "NOTE");
                    totals.forEach(total -> table.add(
                            total.day(),
                            total.agent(),
                            total.runs(),
                            Durations.format(total.time()),
                            total.usage().inputTokens(),
                            total.usage().outputTokens(),
                            total.usage().costUsd().isPresent()
                                    ? String.format(
                                            Locale.ROOT,
                                            "$%.4f",
                                            total.usage().costUsd().getAsDouble())
                                    : "-",
                            total.usage().isPartial() ? "partial: more may have been used" : ""));
                    return table.orElse("No agent has run yet.");
                });
    }
}
