package dev.agentbridge.cli;

import static java.util.Objects.requireNonNull;

import dev.agentbridge.AgentBridge;
import dev.agentbridge.model.Approval;
import dev.agentbridge.model.Durations;
import dev.agentbridge.model.Task;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Duration;
import java.time.ZoneId;
import java.util.List;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.Option;
import picocli.CommandLine.TypeConversionException;

/** What all commands share: the common options, the bridge, and the two forms of output. */
@Command(sortOptions = false, sortSynopsis = false, abbreviateSynopsis = true, footerHeading = "%nExample:%n")
abstract class BridgeCommand {
    static final String ID = "The task's id, or any unique prefix of it.";

    @Option(names = "--json", order = 100, description = "Print one JSON document on stdout, and nothing else.")
    boolean json;

    @Option(
            names = "--config",
            order = 101,
            paramLabel = "FILE",
            description = "Read this configuration, not the state directory's config.json.")
    @Nullable
    Path config;

    @Option(
            names = {"-h", "--help"},
            order = 102,
            usageHelp = true,
            description = "Show this help.")
    boolean help;

    private @Nullable Cli cli;
    private @Nullable AgentBridge bridge;

    /** Reads a duration option. */
    static final class DurationConverter implements ITypeConverter<Duration> {
        @Override
        public Duration convert(String text) {
            return Durations.parse(text)
                    .orElseThrow(() ->
                            new TypeConversionException("'" + text + "' is not a duration such as 90s, 10m or 1h"));
        }
    }

    abstract ExitCode execute() throws IOException, InterruptedException;

    final ExitCode run(Cli cli) throws IOException, InterruptedException {
        this.cli = cli;
        return execute();
    }

    /** For the commands that count by day. Loading the time zones would slow down the others. */
    static void useLocalDays(AgentBridge.Builder builder) {
        builder.clock(Clock.system(ZoneId.systemDefault()));
    }

    /** Lets a command add to the bridge's settings. */
    void configure(AgentBridge.Builder builder) {}

    final AgentBridge bridge() {
        if (bridge == null) {
            AgentBridge.Builder builder = AgentBridge.builder();
            if (config != null) {
                builder.configFile(resolve(config));
            }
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
        return new TaskText(terminal(), new Commands(config == null ? null : resolve(config)));
    }

    /** Prints the result in the form that was asked for. Only that form is computed. */
    final ExitCode print(Supplier<?> document, Supplier<String> text) {
        terminal().print(json ? JsonText.inert(document.get().toString()) : text.get());
        return ExitCode.DONE;
    }

    final ExitCode print(Task task) {
        return print(task::toJson, () -> text().details(task));
    }

    final ExitCode print(List<Task> tasks, Supplier<String> text) {

        return print(() -> JsonText.array(tasks.stream().map(Task::toJson)), text);
    }

    /** Goes on only with the owner's word: a yes on the terminal, or the flag. */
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

    /** The request that an answer is for: the one it names, or else the one that waits. On a terminal that is shown first. */
    final Optional<String> requestToAnswer(
            Task task, @Nullable String named, boolean yes, BiConsumer<String, String> answer) {
        return Optional.ofNullable(named)
                .or(() -> task.approval()
                        .flatMap(Approval::request)
                        .map(held -> yes
                                ? new ShownRequests(bridge()).implied(task, held, text().commands, answer)
                                : held.id()));
    }

    final void requireTerminal() {
        if (!terminal().isInteractive()) {
            throw Stop.usage("there is no terminal to ask on; add --yes");
        }
    }
}
