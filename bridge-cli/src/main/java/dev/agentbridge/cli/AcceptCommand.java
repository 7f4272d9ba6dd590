package dev.agentbridge.cli;

import java.util.List;
import java.util.function.Supplier;

/** Accepts a task's concerns without applying it. */
final class AcceptCommand extends BridgeCommand {
    private final Supplier<String> id = taskId();
    private final Supplier<List<String>> kinds = syntax.furtherParameters("KIND", "check or secret.");

    AcceptCommand() {
        super(
                "Accept a concern about a task's changes, so that a plan goes on or an export works.",
                "agent-bridge accept 4f2a check");
    }

    @Override
    ExitCode execute() {
        if (kinds.get().isEmpty()) {
            throw Stop.usage("name the kind of concern to accept: check or secret");
        }
        print(bridge().changes().accept(id.get(), FrontEnds.concernKinds(kinds.get())));
        return ExitCode.DONE;
    }
}
