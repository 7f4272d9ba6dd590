package dev.agentbridge.cli;

import dev.agentbridge.model.Reply;
import dev.agentbridge.model.Response;
import dev.agentbridge.model.SafeText;
import dev.agentbridge.model.TextFile;
import java.nio.file.Path;
import java.util.function.Supplier;

/** Does what an event on a forge asks for. */
final class RespondCommand extends BridgeCommand {
    private final Supplier<Path> event = syntax.requiredOption(
            "-e", "--event", "FILE", Path.class, "The event's JSON, such as the file that GITHUB_EVENT_PATH names.");
    private final RequestFlags flags = new RequestFlags(this);
    private final Supplier<Boolean> failOnSuspected = FollowingCommand.failOnSuspectedFlag(syntax);

    RespondCommand() {
        super(
                "In CI, do what a label, a comment or a review asks for, and print the task to publish.",
                "agent-bridge respond --event event.json --verify 'mvn -q test' --json");
    }

    @Override
    ExitCode execute() throws InterruptedException {
        Response response;
        try (ProgressView progress = new ProgressView(terminal(), text().commands, false)) {
            response = bridge().pullRequests()
                    .respond(
                            TextFile.read(resolve(event.get()), "the event"),
                            flags.request(() -> "").build(),
                            progress);
        }
        if (response.task().isPresent()) {
            return print(response.task().get()).or(ExitCode.of(response.task().get(), failOnSuspected.get()));
        }
        boolean isOwed = response.reply().isPresent() && !response.isReplySent();
        print(
                () -> new JsonObject()
                        .text("id", null)
                        .text("summary", response.summary())
                        .document("reply", response.reply().map(Reply::toJson).orElse("null"))
                        .flag("reply_sent", response.isReplySent()),
                () -> SafeText.line(response.summary())
                        + (isOwed
                                ? "\nThis token may not post that reply. Keep the output of --json, and give it to \"agent-bridge publish --reply\"."
                                : ""));
        return response.reply().isPresent() ? ExitCode.REFUSED : ExitCode.DONE;
    }
}
