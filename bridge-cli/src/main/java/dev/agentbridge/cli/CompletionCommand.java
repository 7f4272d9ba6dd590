package dev.agentbridge.cli;

import picocli.AutoComplete;

/** Prints the completion script. */
final class CompletionCommand extends BridgeCommand {

    CompletionCommand() {
        super("Print the completion script for bash and zsh.", "source <(agent-bridge completion)");
    }

    @Override
    ExitCode execute() {
        String script = AutoComplete.bash("agent-bridge", CommandName.everything());
        return print(() -> new JsonObject().text("script", script), () -> script);
    }
}
