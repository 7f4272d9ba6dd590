package dev.agentbridge.cli.review;

import dev.agentbridge.cli.FrontEnds;
import dev.agentbridge.model.BridgeException;
import dev.agentbridge.model.SafeText;
import java.io.Console;
import java.io.IOException;
import java.util.List;

/** Serves the page until Ctrl-C, which also cancels the re-runs and follow-ups that were started from it. */
@SuppressWarnings("SystemOut") // This is a program.
public final class ReviewPage {
    private static final String USAGE = """
        Usage: agent-bridge-review
        Serves a page on this machine on which you approve, review and apply tasks, and prints its secret address.
        It takes no arguments. AGENT_BRIDGE_HOME names another state directory; see docs/review-page.md.""";

    private ReviewPage() {}

    /** Prints the page's address to the terminal. Whoever has it can decide, so it never goes to a pipe or a log. */
    @SuppressWarnings("SystemConsoleNull") // The launcher asks for the plain console, which is null without a terminal.
    public static void main(String[] args) throws IOException {
        if (args.length > 0) {
            System.out.println(USAGE);
            System.exit(List.of(args).contains("--help") ? 0 : 2);
        }
        Console terminal = System.console();
        if (terminal == null) {
            System.err.println(
                    "The page's secret address is shown only on a terminal; start it in one, with no redirection.");
            System.exit(2);
            return;
        }
        try {

            terminal.printf(
                    "Open %s%nKeep that address to yourself. Press Ctrl-C to stop.%n",
                    ReviewServer.start(FrontEnds.openUntilExit()).address());
        } catch (BridgeException e) {
            System.err.println(SafeText.line(e.getMessage()));
            System.exit(2);
        }
    }
}
