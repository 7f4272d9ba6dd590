package dev.agentbridge.cli;

import static java.util.Objects.requireNonNullElse;

import dev.agentbridge.AgentBridge;
import dev.agentbridge.model.BridgeException;
import dev.agentbridge.model.SafeText;
import java.io.IOException;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Model.CommandSpec;

/** Parses one command line and runs it. It neither exits nor touches the real streams, so tests run it in process. */
final class Cli {
    final Terminal terminal;
    final Map<String, String> environment;
    final Path directory;

    private final UnaryOperator<AgentBridge.Builder> settings;
    private final List<AgentBridge> bridges = new CopyOnWriteArrayList<>();
    private final Set<String> reported = ConcurrentHashMap.newKeySet();
    private volatile boolean interrupted;
    private volatile boolean json;
    private boolean outOfMemoryReported;
    private @Nullable Runnable endVerboseLog;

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
        ExitCode exitCode;
        try {
            exitCode = runStep(given);
        } finally {
            if (endVerboseLog != null) {
                endVerboseLog.run();
            }
        }
        Optional<IOException> unwritten = terminal.flushResults();
        unwritten.ifPresent(e -> terminal.note("agent-bridge: cannot write the result to stdout: "
                + SafeText.line(String.valueOf(e.getMessage()))
                + "; whatever the command did stays done, and only its output is lost"));
        return (unwritten.isPresent() ? exitCode.or(ExitCode.FAILED) : exitCode).value;
    }

    /** Runs a command as a part of a larger one, which reports a failure of stdout. */
    ExitCode runStep(String... given) {
        List<String> arguments = commandFirst(List.of(given));
        json = arguments.stream()
                .takeWhile(argument -> !argument.equals("--"))
                .anyMatch(Set.of("--json", "--events")::contains);
        try {
            return execute(arguments);
        } catch (CommandLine.ParameterException e) {
            return fail("invalid_request", describe(e), ExitCode.USAGE);
        } catch (Stop e) {
            return fail(e.code, String.valueOf(e.getMessage()), e.exitCode);
        } catch (BridgeException e) {
            traceIfVerbose(e);
            return fail(FrontEnds.name(e.code()), Hints.addTo(e), ExitCode.of(e.code()));
        } catch (InvalidPathException e) {
            return fail(
                    "invalid_request",
                    e.getMessage() + "; check the path, and that the locale is UTF-8",
                    ExitCode.USAGE);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            return fail("canceled", "interrupted", ExitCode.CANCELED);
        } catch (IOException | RuntimeException | OutOfMemoryError e) {
            if (interrupted) {
                return fail("canceled", "interrupted", ExitCode.CANCELED);
            }
            if (e instanceof OutOfMemoryError || e.getCause() instanceof OutOfMemoryError) {
                return reportOutOfMemory();
            }
            traceIfVerbose(e);
            return fail(
                    "unexpected",
                    e + "; if it happens again, please report it with what --verbose shows",
                    ExitCode.FAILED);
        } finally {
            bridges.forEach(AgentBridge::close);
        }
    }

    /** Stops the command's tasks from another thread. Returns whether the command is worth waiting for, since it may still print a result. */
    boolean interrupt() {
        interrupted = true;
        bridges.forEach(
                bridge -> bridge.close("its process got a signal to stop, as from Ctrl-C or a closed terminal"));
        return !bridges.isEmpty() && !terminal.isAsking();
    }

    boolean isInterrupted() {
        return interrupted;
    }

    AgentBridge open(AgentBridge.Builder builder) {
        AgentBridge bridge = settings.apply(builder)
                .environment(environment)
                .workingDirectory(directory)
                .onProblem(this::report)
                .onProgress(line -> terminal.note("agent-bridge: " + SafeText.line(line)))
                .open();
        bridges.add(bridge);
        return bridge;
    }

    private ExitCode execute(List<String> arguments) throws IOException, InterruptedException {
        Optional<CommandName> named = arguments.stream().findFirst().flatMap(CommandName::of);
        CommandLine line = named.map(CommandName::alone).orElseGet(CommandName::everything);
        line.setExpandAtFiles(false)
                .setCaseInsensitiveEnumValuesAllowed(true)
                .registerConverter(Duration.class, new Syntax.DurationConverter())
                .parseArgs(arguments
                        .subList(named.isPresent() ? 1 : 0, arguments.size())
                        .toArray(String[]::new));
        if (line.isUsageHelpRequested() || line.isVersionHelpRequested()) {
            terminal.print(
                    line.isUsageHelpRequested()
                            ? line.getUsageMessage(CommandLine.Help.Ansi.OFF).stripTrailing()
                            : version());
            return ExitCode.DONE;
        }
        if (!(line.getCommand() instanceof BridgeCommand command)) {
            terminal.note(line.getUsageMessage(CommandLine.Help.Ansi.OFF));
            throw Stop.usage("name a command, or try \"agent-bridge demo\"");
        }
        if (command.verbose.get() && endVerboseLog == null) {
            endVerboseLog = VerboseLog.show(terminal);
        }
        return command.run(this);
    }

    /** Lets the common options stand before the command too. */
    private static List<String> commandFirst(List<String> arguments) {
        int at = 0;
        while (at < arguments.size()
                && (Set.of("--json", "--verbose").contains(arguments.get(at))
                        || arguments.get(at).startsWith("--config"))) {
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

    private void traceIfVerbose(Throwable thrown) {
        if (endVerboseLog != null) {
            terminal.note(VerboseLog.traceOf(thrown));
        }
    }

    private ExitCode fail(String code, String message, ExitCode exitCode) {
        if (json) {
            terminal.print(
                    JsonObject.inert(new JsonObject().error(code, message).toString()));
        }
        terminal.note("agent-bridge: " + TaskText.message(message));
        return exitCode;
    }

    /** Says once that the heap is too small, whichever threads find that out. */
    synchronized ExitCode reportOutOfMemory() {
        if (!outOfMemoryReported) {
            outOfMemoryReported = true;
            long mebibytes = Runtime.getRuntime().maxMemory() >> 20;
            fail(
                    "out_of_memory",
                    "out of memory: this needs more than the Java heap's limit of " + mebibytes
                            + " MiB; raise it, as with AGENT_BRIDGE_JAVA_OPTS=-Xmx" + 4 * mebibytes + "m",
                    ExitCode.FAILED);
        }
        return ExitCode.FAILED;
    }

    private static String version() {
        return "agent-bridge " + requireNonNullElse(Cli.class.getPackage().getImplementationVersion(), "(unpackaged)");
    }
}
