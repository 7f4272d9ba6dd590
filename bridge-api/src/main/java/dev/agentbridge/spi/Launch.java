package dev.agentbridge.spi;

import static java.util.Objects.requireNonNull;

import dev.agentbridge.model.TaskEvent;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** How to start an agent and read it. No shell is involved: arguments arrive exactly as given. Immutable. */
public final class Launch {
    /** The argument that stands for the path of the file given to {@link #withFile}. */
    public static final String FILE = "{agent-bridge:file}";

    private final List<String> arguments;
    private final Map<String, String> variables;
    private final @Nullable String input;
    private final @Nullable String file;
    private final Function<AgentChannel, OutputParser> parser;

    private Launch(
            List<String> arguments,
            Map<String, String> variables,
            @Nullable String input,
            @Nullable String file,
            Function<AgentChannel, OutputParser> parser) {
        this.arguments = List.copyOf(arguments);
        this.variables = Map.copyOf(variables);
        this.input = input;
        this.file = file;
        this.parser = parser;
    }

    /** A run whose whole input is written to its stdin, which is then closed. */
    public static Launch oneShot(
            List<String> arguments, String input, Function<Consumer<TaskEvent>, OutputParser> parser) {
        return new Launch(arguments, Map.of(), requireNonNull(input), null, channel -> parser.apply(channel::emit));
    }

    /** A run whose parser talks to it through a channel, and can hold its requests. It may send as soon as it is made. */
    public static Launch dialogue(List<String> arguments, Function<AgentChannel, OutputParser> parser) {
        return new Launch(arguments, Map.of(), null, null, parser);
    }

    /** This launch with variables that are set on top of the agent's environment. */
    public Launch withVariables(Map<String, String> variables) {
        return new Launch(arguments, variables, input, file, parser);
    }

    /**
     * This launch with a private file of this text, whose path takes the place of the argument {@link #FILE}. The file lasts until the
     * agent stops. It cannot be reached from the bridge's sandbox.
     */
    public Launch withFile(String text) {
        return new Launch(arguments, variables, input, requireNonNull(text), parser);
    }

    /** The text of the file that the argument {@link #FILE} stands for. */
    public Optional<String> file() {
        return Optional.ofNullable(file);
    }

    /** The arguments that follow the executable. */
    public List<String> arguments() {
        return arguments;
    }

    /** The variables that are set on top of the agent's environment. */
    public Map<String, String> variables() {
        return variables;
    }

    /** The whole input of a one-shot run; empty for a dialogue. */
    public Optional<String> input() {
        return Optional.ofNullable(input);
    }

    /** Makes the parser for one run. */
    public OutputParser newParser(AgentChannel channel) {
        return parser.apply(channel);
    }
}
