package dev.agentbridge.cli;

import picocli.AutoComplete;
import picocli.CommandLine.Command;

/** Prints the completion script. */
@Command(
        description = "Print the completion script for bash and zsh.",
        footer = {"  source <(agent-bridge completion)"})
final class CompletionCommand extends BridgeCommand {

    @Override
    ExitCode execute() {
        String script = AutoComplete.bash("agent-bridge", Cli.everything());
        return print(() -> new JsonText().text("script", script), () -> script);
    }
}
