package dev.agentbridge.cli;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.agentbridge.AgentBridge;
import dev.agentbridge.model.Approval;
import dev.agentbridge.model.BridgeException;
import dev.agentbridge.model.HeldRequest;
import dev.agentbridge.model.SafeText;
import dev.agentbridge.model.Task;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Model.CommandSpec;

/** What all commands share: the common options, the bridge, and the two forms of output. */
abstract class BridgeCommand {
    private static final int MOST_EDITS_NAMED = 20;

    final Syntax syntax = new Syntax();
    final Supplier<Boolean> json = syntax.flag("--json", "Print one JSON document on stdout, and nothing else.");
    private final Supplier<Optional<Path>> config = syntax.option(
            "--config", "FILE", Path.class, "Read this configuration, not the state directory's config.json.");
    final Supplier<Boolean> verbose = syntax.flag("--verbose", "Show each launch, decision and stack trace on stderr.");

    private final String description;
    private final String example;
    private @Nullable Cli cli;
    private @Nullable AgentBridge bridge;

    BridgeCommand(String description, String example) {
        this.description = description;
        this.example = example;
        syntax.helpFlag();
        syntax.continueAtTop();
    }

    /** What picocli needs to parse this command and to explain it. */
    final CommandSpec model() {
        CommandSpec model = CommandSpec.wrapWithoutInspection(this);
        model.usageMessage()
                .description(description)
                .sortOptions(false)
                .abbreviateSynopsis(true)
                .footerHeading("%nExample:%n")
                .footer("  " + example);
        syntax.addTo(model);
        return model;
    }

    final Supplier<String> taskId() {
        return syntax.parameter("ID", String.class, "The task's id, or any unique prefix of it.");
    }

    final Supplier<List<String>> taskIds() {
        return syntax.parameters(
                "ID", "The task's id, or any unique prefix of it. With several, the JSON is an array.");
    }

    /** The tasks to decide. A request belongs to one of them. */
    final Batch batchOf(List<String> ids, Optional<String> request) {
        if (ids.size() > 1 && request.isPresent()) {
            throw Stop.usage("a request belongs to one task; give one id, or drop --request");
        }
        return new Batch(ids, terminal());
    }

    final Supplier<Boolean> yesFlag() {
        return syntax.flag("-y", "--yes", "Do not ask.");
    }

    /** The directory that {@code --workspace} names, or else the current one. */
    final Supplier<Path> workspaceOption(String description) {
        Supplier<Optional<Path>> given =
                syntax.option("--workspace", "DIR", Path.class, description + " Default: here.");
        return () -> given.get().map(this::resolve).orElse(cli().directory);
    }

    abstract ExitCode execute() throws IOException, InterruptedException;

    final ExitCode run(Cli cli) throws IOException, InterruptedException {
        this.cli = cli;
        return execute();
    }

    /** Lets a command add to the bridge's settings. */
    void configure(AgentBridge.Builder builder) {}

    /** Has the requests of this command's own tasks put to the owner, if there is a terminal. */
    final void askOnTerminal(AgentBridge.Builder builder) {
        if (terminal().isInteractive()) {
            builder.approvalHandler(livePrompt());
        }
    }

    final LivePrompt livePrompt() {
        return new LivePrompt(terminal(), this::text, () -> bridge().approvals());
    }

    final AgentBridge bridge() {
        if (bridge == null) {
            AgentBridge.Builder builder = AgentBridge.builder();
            configFile().ifPresent(builder::configFile);
            configure(builder);
            bridge = cli().open(builder);
        }
        return bridge;
    }

    final Cli cli() {
        return requireNonNull(cli);
    }

    final Terminal terminal() {
        return cli().terminal;
    }

    final Path resolve(Path path) {
        return cli().directory.resolve(path);
    }

    final TaskText text() {
        return new TaskText(terminal(), new Commands(configFile().orElse(null)));
    }

    /** Prints the result in the form that was asked for. Only that form is computed. */
    final ExitCode print(Supplier<?> document, Supplier<String> text) {
        terminal().print(json.get() ? JsonObject.inert(document.get().toString()) : text.get());
        return ExitCode.DONE;
    }

    final ExitCode print(Report report) {
        print(report.document(), report.text());
        return report.exitCode();
    }

    final ExitCode print(Task task) {
        return print(task::toJson, () -> text().details(task));
    }

    final ExitCode print(List<Task> tasks, Supplier<String> text) {

        return print(() -> JsonObject.array(tasks.stream().map(Task::toJson)), text);
    }

    /** Throws unless the owner agrees, with {@code --yes} or by answering on the terminal. */
    final void confirm(boolean yes, String context, String question) {
        if (yes) {
            return;
        }
        requireTerminal();
        terminal().note(context);
        if (!terminal().confirm(question)) {
            throw Stop.declined();
        }
    }

    /** The request that an answer is for: the one that it names, or else the one that waits. */
    static Optional<String> requestToAnswer(Task task, Optional<String> named) {
        return named.or(() -> task.approval().flatMap(Approval::request).map(HeldRequest::id));
    }

    final void warn(String message) {
        terminal().note("agent-bridge: warning: " + SafeText.line(message));
    }

    /** Prints the warnings that this command has put on a task. */
    final void warnOfNew(Task before, Task after) {
        FrontEnds.newWarnings(before, after).forEach(this::warn);
    }

    final void warnOfLaterEdits(String id) {
        laterEditsWarning(id).ifPresent(this::warn);
    }

    /** Names the edits that were made in a task's worktree after its changes were frozen. */
    final Optional<String> laterEditsWarning(String id) {
        try {
            List<String> paths = bridge().changes().laterEdits(id);
            return paths.isEmpty()
                    ? Optional.empty()
                    : Optional.of(
                            "these edits in the task's worktree are not among its recorded changes, unless you amend it: "
                                    + paths.stream().limit(MOST_EDITS_NAMED).collect(joining(", "))
                                    + (paths.size() > MOST_EDITS_NAMED
                                            ? " and " + (paths.size() - MOST_EDITS_NAMED) + " more"
                                            : ""));
        } catch (BridgeException e) {
            return Optional.of("the task's worktree could not be checked for later edits: " + e.getMessage());
        }
    }

    final void requireTerminal() {
        if (!terminal().isInteractive()) {
            throw Stop.usage("there is no terminal to ask on; add --yes");
        }
    }

    final Optional<Path> configFile() {
        return config.get().map(this::resolve);
    }
}
