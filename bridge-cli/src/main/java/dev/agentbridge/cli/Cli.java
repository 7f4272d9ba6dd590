package dev.agentbridge.cli;

import static java.util.Objects.requireNonNullElse;

import dev.agentbridge.AgentBridge;
import dev.agentbridge.model.BridgeException;
import dev.agentbridge.model.SafeText;
import java.io.IOException;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;

/** Parses one command line and runs it. It neither exits nor touches the real streams, so tests run it in process. */
final class Cli {
    private static final Map<String, Supplier<BridgeCommand>> COMMANDS = commands();

    final Terminal terminal;
    final Map<String, String> environment;
    final Path directory;

    private final UnaryOperator<AgentBridge.Builder> settings;
    private final List<AgentBridge> bridges = new CopyOnWriteArrayList<>();
    private final Set<String> reported = ConcurrentHashMap.newKeySet();
    private volatile boolean interrupted;

    @Command(
            name = "agent-bridge",
            mixinStandardHelpOptions = true,
            versionProvider = Root.class,
            synopsisSubcommandLabel = "COMMAND",
            description =
                    "Hands coding tasks to agent CLIs, queues what they were refused, and applies their changes only when they pass.",
            footer = {
                "%nExample:",
                "  agent-bridge delegate --verify 'mvn -q test' \"Fix the pager\"",
                "  agent-bridge approvals",
                "  agent-bridge approve 4f2a --grant 'command:mvn -q test' --yes --apply",
                "%nExit codes: 0 done, 1 failed, 2 bad arguments, 3 waits for approval, 4 timeout,",
                "5 quota or budget, 6 agent unavailable, 7 refused by the bridge, 130 canceled."
            })
    static final class Root implements CommandLine.IVersionProvider {
        @Override
        public String[] getVersion() {
            return new String[] {
                "agent-bridge " + requireNonNullElse(Cli.class.getPackage().getImplementationVersion(), "(unpackaged)")
            };
        }
    }

    /** The last argument can add to the settings of every bridge that is opened. */
    Cli(
            Terminal terminal,
            Map<String, String> environment,
            Path directory,
            UnaryOperator<AgentBridge.Builder> settings) {
        this.settings = settings;
        this.terminal = terminal;
        this.environment = environment;
        this.directory = directory;
    }

    int run(String... given) {
        List<String> arguments = commandFirst(List.of(given));
        boolean json = arguments.stream()
                .takeWhile(argument -> !argument.equals("--"))
                .anyMatch(Set.of("--json", "--events")::contains);
        try {
            return execute(arguments).value;
        } catch (CommandLine.ParameterException e) {
            return fail(json, "invalid_request", describe(e), ExitCode.USAGE);
        } catch (Stop e) {
            return fail(json, e.code, String.valueOf(e.getMessage()), e.exitCode);
        } catch (BridgeException e) {
            return fail(json, TaskText.name(e.code()), e.getMessage(), ExitCode.of(e.code()));
        } catch (InvalidPathException e) {
            return fail(
                    json,
                    "invalid_request",
                    e.getMessage() + "; check the path, and that the locale is UTF-8",
                    ExitCode.USAGE);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            return fail(json, "canceled", "interrupted", ExitCode.CANCELED);
        } catch (IOException | RuntimeException e) {
            return interrupted
                    ? fail(json, "canceled", "interrupted", ExitCode.CANCELED)
                    : fail(json, "unexpected", e + "; if it happens again, please report it", ExitCode.FAILED);
        } finally {
            terminal.output().flush();
            bridges.forEach(AgentBridge::close);
        }
    }

    /** Stops the command's tasks from another thread, and returns whether it may have a result to print. */
    boolean interrupt() {
        interrupted = true;
        bridges.forEach(AgentBridge::close);
        return !bridges.isEmpty() && !terminal.isAsking();
    }

    boolean isInterrupted() {
        return interrupted;
    }

    AgentBridge open(AgentBridge.Builder builder) {
        AgentBridge bridge = settings.apply(builder)
                .environment(environment)
                .onProblem(this::report)
                .open();
        bridges.add(bridge);
        return bridge;
    }

    /** Every command under one root, for help and completion. */
    static CommandLine everything() {
        CommandLine root = new CommandLine(new Root());
        COMMANDS.forEach((name, command) -> root.addSubcommand(name, command.get()));
        return root;
    }

    private ExitCode execute(List<String> arguments) throws IOException, InterruptedException {
        Supplier<BridgeCommand> named = arguments.isEmpty() ? null : COMMANDS.get(arguments.get(0));
        // Building the model of every command would take longer than most of them run.
        CommandLine line = named == null
                ? everything()
                : new CommandLine(named.get()).setCommandName("agent-bridge " + arguments.get(0));
        line.setExpandAtFiles(false)
                .setCaseInsensitiveEnumValuesAllowed(true)
                .parseArgs(arguments.stream().skip(named == null ? 0 : 1).toArray(String[]::new));
        if (line.isUsageHelpRequested() || line.isVersionHelpRequested()) {
            terminal.print(
                    line.isUsageHelpRequested()
                            ? line.getUsageMessage(CommandLine.Help.Ansi.OFF).stripTrailing()
                            : new Root().getVersion()[0]);
            return ExitCode.DONE;
        }
        if (!(line.getCommand() instanceof BridgeCommand command)) {
            terminal.note(line.getUsageMessage(CommandLine.Help.Ansi.OFF));
            throw Stop.usage("name a command, or try \"agent-bridge demo\"");
        }
        return command.run(this);
    }

    /** Lets the common options stand before the command too. */
    private static List<String> commandFirst(List<String> arguments) {
        int at = 0;
        while (at < arguments.size()
                && (arguments.get(at).equals("--json") || arguments.get(at).startsWith("--config"))) {
            at += arguments.get(at).equals("--config") ? 2 : 1;
        }
        List<String> ordered = new ArrayList<>(arguments);
        if (at < arguments.size()) {
            ordered.add(0, ordered.remove(at));
        }
        return ordered.size() > 0 && ordered.get(0).equals("help")
                ? Stream.concat(ordered.stream().skip(1), Stream.of("--help")).toList()
                : ordered;
    }

    private static String describe(CommandLine.ParameterException e) {
        CommandSpec command = e.getCommandLine().getCommandSpec();
        List<String> suggestions =
                e instanceof CommandLine.UnmatchedArgumentException unmatched ? unmatched.getSuggestions() : List.of();
        boolean looseWords = e instanceof CommandLine.UnmatchedArgumentException extra
                && !extra.isUnknownOption()
                && command.userObject() instanceof DelegateCommand;
        String hint = looseWords
                ? " (put the task in quotes)"
                : suggestions.isEmpty() ? "" : " (did you mean " + suggestions.get(0) + "?)";
        return e.getMessage() + hint + "; see \"" + command.qualifiedName() + " --help\"";
    }

    private void report(BridgeException problem) {
        if (reported.add(problem.getMessage())) {
            terminal.note("agent-bridge: warning: " + SafeText.line(problem.getMessage()));
        }
    }

    private int fail(boolean json, String code, String message, ExitCode exitCode) {
        if (json) {
            terminal.print(JsonText.inert(new JsonText()
                    .raw("error", new JsonText().text("code", code).text("message", message))
                    .toString()));
        }
        terminal.note("agent-bridge: " + SafeText.line(message));
        return exitCode.value;
    }

    private static Map<String, Supplier<BridgeCommand>> commands() {
        Map<String, Supplier<BridgeCommand>> commands = new LinkedHashMap<>();
        commands.put("delegate", DelegateCommand::new);
        commands.put("approvals", ApprovalsCommand::new);
        commands.put("approve", ApproveCommand::new);
        commands.put("dismiss", DismissCommand::new);
        commands.put("tasks", TasksCommand::new);
        commands.put("show", ShowCommand::new);
        commands.put("cancel", CancelCommand::new);
        commands.put("diff", DiffCommand::new);
        commands.put("apply", ApplyCommand::new);
        commands.put("discard", DiscardCommand::new);
        commands.put("decisions", DecisionsCommand::new);
        commands.put("agents", AgentsCommand::new);
        commands.put("usage", UsageCommand::new);
        commands.put("export", ExportCommand::new);
        commands.put("import", ImportCommand::new);
        commands.put("prune", PruneCommand::new);
        commands.put("demo", DemoCommand::new);
        commands.put("completion", CompletionCommand::new);
        return Collections.unmodifiableMap(commands);
    }
}
