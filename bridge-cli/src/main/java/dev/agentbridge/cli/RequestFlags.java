package dev.agentbridge.cli;

import dev.agentbridge.model.Autonomy;
import dev.agentbridge.model.TaskRequest;
import dev.agentbridge.model.TextFile;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;

/** The options of a request that {@code delegate} and {@code respond} share. */
final class RequestFlags {
    private final BridgeCommand command;
    private final Supplier<Optional<String>> agent;
    private final Supplier<Optional<Path>> workspace;
    private final Supplier<List<String>> criteria;
    private final Supplier<Optional<String>> context;
    private final Supplier<Optional<String>> model;
    private final Supplier<Optional<String>> effort;
    private final Supplier<Optional<Autonomy>> autonomy;
    private final Supplier<Optional<Duration>> timeout;
    private final Supplier<Optional<Duration>> idleTimeout;
    private final Supplier<Boolean> sandbox;
    private final Supplier<Boolean> noSandbox;
    private final Supplier<List<String>> owns;
    private final Supplier<Optional<String>> verify;
    private final Supplier<Boolean> prove;
    private final Supplier<List<String>> accept;
    private final Supplier<Optional<Integer>> repair;
    private final Supplier<Optional<Path>> schema;
    private final Supplier<List<String>> labels;
    private final Supplier<Optional<Duration>> waitForQuota;

    RequestFlags(BridgeCommand command) {
        this.command = command;
        Syntax syntax = command.syntax;
        agent = syntax.option(
                "--agent",
                "NAME",
                "The agent, or a profile or pool from the configuration. Default: the configured one, or the first installed.");
        workspace = syntax.option("--workspace", "DIR", Path.class, "The directory to work on. Default: here.");
        criteria = syntax.repeatedOption("--criterion", "TEXT", "Something that must hold in the end. Repeatable.");
        context = syntax.option("--context", "TEXT", "Background for the agent.");
        model = syntax.option("--model", "NAME", "The model, in the agent's spelling.");
        effort = syntax.option("--effort", "LEVEL", "The model's reasoning effort, such as low or high.");
        autonomy = syntax.option(
                "--autonomy",
                "LEVEL",
                Autonomy.class,
                "How much initiative the prompt asks for: suggest, auto (default) or full. It changes no permission.");
        timeout = syntax.option("--timeout", "TIME", Duration.class, "Stop the agent after this long. Default: 30m.");
        idleTimeout = syntax.option(
                "--idle-timeout",
                "TIME",
                Duration.class,
                "Stop it after this long with no output and no changed file. Default: 10m.");
        sandbox = syntax.flag(
                "--sandbox",
                "Require the sandbox, and do not run where it cannot start. Default: use it wherever it can.");
        noSandbox = syntax.flag("--no-sandbox", "Run outside it, whatever sandbox.enabled says.");
        owns = syntax.repeatedOption(
                "--owns",
                "PATH",
                "A file, directory or glob that may change, or with ! in front one that may not. Repeatable. Default: what the workspace's settings say, or everything but CI and agent settings.");
        verify = syntax.option(
                "--verify", "COMMAND", "A shell command that must pass before the changes can be applied.");
        prove = syntax.flag(
                "--prove", "Also require that verify fails without the change, which shows that a test covers it.");
        accept = syntax.repeatedOption(
                "--accept", "KIND", "Accept a concern of this kind unseen: check or secret. Repeatable.");
        repair = syntax.option(
                "--repair",
                "N",
                Integer.class,
                "Send a result that fails its checks back to the agent, up to N times. Default: what the workspace's settings say, or 0.");
        schema = syntax.option("--schema", "FILE", Path.class, "A JSON Schema that the answer must fit.");
        labels = syntax.repeatedOption(
                "--label", "NAME=VALUE", "A note to find the task by, which the model never sees. Repeatable.");
        waitForQuota = syntax.option(
                "--wait-for-quota",
                "TIME",
                Duration.class,
                "If every agent is out of quota, wait up to this long for a reset, and go on.");
    }

    TaskRequest.Builder request(Supplier<String> text) {
        if (sandbox.get() && noSandbox.get()) {
            throw Stop.usage("--sandbox and --no-sandbox contradict each other; give one of them");
        }
        TaskRequest.Builder request = TaskRequest.builder(text.get())
                .workspace(workspace.get().map(command::resolve).orElse(command.cli().directory))
                .criteria(criteria.get())
                .owns(owns.get())
                .prove(prove.get())
                .accept(FrontEnds.concernKinds(accept.get()));
        if (sandbox.get() || noSandbox.get()) {
            request.sandbox(sandbox.get());
        }
        agent.get().ifPresent(request::agent);
        context.get().ifPresent(request::context);
        model.get().ifPresent(request::model);
        autonomy.get().ifPresent(request::autonomy);
        timeout.get().ifPresent(request::timeout);
        idleTimeout.get().ifPresent(request::idleTimeout);
        repair.get().ifPresent(request::repair);
        effort.get().ifPresent(request::effort);
        schema.get()
                .map(file -> TextFile.read(command.resolve(file), "the schema"))
                .ifPresent(request::schema);
        waitForQuota.get().ifPresent(request::waitForQuota);
        verify.get().ifPresent(request::verify);
        for (String label : labels.get()) {
            String[] parts = label.split("=", 2);
            if (parts.length < 2) {
                throw Stop.usage("the label \"" + label + "\" has no value; write it as NAME=VALUE");
            }
            request.label(parts[0], parts[1]);
        }
        return request;
    }
}
