package dev.agentbridge.cli;

import static java.util.stream.Collectors.joining;

import dev.agentbridge.model.Decision;
import dev.agentbridge.model.Grant;
import java.time.temporal.ChronoUnit;
import java.util.stream.Stream;

/** Prints the decision log. */
final class DecisionsCommand extends BridgeCommand {

    DecisionsCommand() {
        super("Print the log of decisions and refused attempts, oldest first.", "agent-bridge decisions --json");
    }

    @Override
    ExitCode execute() {
        LongList<Decision> decisions = new LongList<>(cli(), bridge().approvals()::forEachDecision);
        if (json.get()) {
            return decisions.printJson(Decision::toJson);
        }
        Table table = new Table("WHEN", "USER", "BY", "ACTION", "TASK", "OUTCOME", "DETAIL");
        return decisions.printTable(
                table,
                decision -> table.add(
                        decision.at().truncatedTo(ChronoUnit.SECONDS),
                        decision.user(),
                        decision.by().map(FrontEnds::name).orElse("-"),
                        FrontEnds.name(decision.action()),
                        decision.taskId().map(Commands::shortId).orElse("-"),
                        decision.accepted() ? "done" : "refused",
                        detail(decision)),
                "Nothing has been decided yet.");
    }

    private static String detail(Decision decision) {
        return Stream.of(
                        decision.grants().stream().map(Grant::toString),
                        decision.rerunId().map(rerun -> "re-run as " + Commands.shortId(rerun)).stream(),
                        Stream.of(decision.detail()),
                        decision.rule().map(rule -> "rule: " + rule).stream())
                .flatMap(parts -> parts)
                .filter(part -> !part.isEmpty())
                .collect(joining("; "));
    }
}
