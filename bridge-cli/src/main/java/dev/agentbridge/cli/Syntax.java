package dev.agentbridge.cli;

import static java.util.Objects.requireNonNullElse;

import dev.agentbridge.model.Durations;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.Model.ArgSpec;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.Model.PositionalParamSpec;
import picocli.CommandLine.TypeConversionException;

/**
 * Declares one command's options and parameters to picocli. Each method returns where to read the value once the
 * command line is parsed. Annotations would do the same, but reading them takes half as long as the JVM's own start.
 */
final class Syntax {
    private final List<ArgSpec> arguments = new ArrayList<>();
    private int next;

    /** Reads a duration option. */
    static final class DurationConverter implements ITypeConverter<Duration> {
        @Override
        public Duration convert(String text) {
            return Durations.parse(text)
                    .orElseThrow(() ->
                            new TypeConversionException("'" + text + "' is not a duration such as 90s, 10m or 1h"));
        }
    }

    /** Keeps picocli's types out of lambdas: JDK 17 leaves a Java 5 class that a lambda names out of a class-data archive. */
    private record Slot<T>(ArgSpec argument) {
        T value() {
            return argument.getValue();
        }

        Optional<T> optional() {
            return Optional.ofNullable(argument.getValue());
        }

        List<T> list() {
            return requireNonNullElse(argument.getValue(), List.of());
        }
    }

    Supplier<Boolean> flag(String name, String description) {
        return flag(OptionSpec.builder(name), description);
    }

    Supplier<Boolean> flag(String shortName, String name, String description) {
        return flag(OptionSpec.builder(shortName, name), description);
    }

    void helpFlag() {
        add(OptionSpec.builder("-h", "--help")
                .usageHelp(true)
                .description("Show this help.")
                .build());
    }

    Supplier<Optional<String>> option(String name, String label, String description) {
        return option(name, label, String.class, description);
    }

    <T> Supplier<Optional<T>> option(String name, String label, Class<T> type, String description) {
        Slot<T> slot = add(OptionSpec.builder(name)
                .paramLabel(label)
                .type(type)
                .description(description)
                .build());
        return slot::optional;
    }

    <T> Supplier<T> requiredOption(String shortName, String name, String label, Class<T> type, String description) {
        Slot<T> slot = add(OptionSpec.builder(shortName, name)
                .required(true)
                .paramLabel(label)
                .type(type)
                .description(description)
                .build());
        return slot::value;
    }

    Supplier<List<String>> repeatedOption(String name, String label, String description) {
        Slot<String> slot = add(OptionSpec.builder(name)
                .paramLabel(label)
                .type(List.class)
                .auxiliaryTypes(String.class)
                .description(description)
                .build());
        return slot::list;
    }

    /** The first word that is no option. */
    <T> Supplier<T> parameter(String label, Class<T> type, String description) {
        Slot<T> slot = add(positional("0", "1", label, description)
                .required(true)
                .type(type)
                .build());
        return slot::value;
    }

    Supplier<Optional<String>> optionalParameter(String label, String description) {
        Slot<String> slot = add(
                positional("0", "0..1", label, description).type(String.class).build());
        return slot::optional;
    }

    /** Every word that is no option, of which there must be one. */
    Supplier<List<String>> parameters(String label, String description) {
        return words(positional("0..*", "1..*", label, description).required(true));
    }

    /** Every such word, of which there may be none. */
    Supplier<List<String>> optionalParameters(String label, String description) {
        return words(positional("0..*", "0..*", label, description));
    }

    /** Every such word after the first. */
    Supplier<List<String>> furtherParameters(String label, String description) {
        return words(positional("1..*", "0..*", label, description));
    }

    private Supplier<List<String>> words(PositionalParamSpec.Builder parameter) {
        Slot<String> slot =
                add(parameter.type(List.class).auxiliaryTypes(String.class).build());
        return slot::list;
    }

    /** Lists what is declared from now on above what is there, so that a command's own options come before shared ones. */
    void continueAtTop() {
        next = 0;
    }

    void addTo(CommandSpec command) {
        for (ArgSpec argument : arguments) {
            command.add(argument);
        }
    }

    private Supplier<Boolean> flag(OptionSpec.Builder option, String description) {
        Slot<Boolean> slot = add(option.type(boolean.class)
                .initialValue(false)
                .description(description)
                .build());
        return slot::value;
    }

    private <T> Slot<T> add(ArgSpec argument) {
        arguments.add(next++, argument);
        return new Slot<>(argument);
    }

    private static PositionalParamSpec.Builder positional(
            String index, String arity, String label, String description) {
        return PositionalParamSpec.builder()
                .index(index)
                .arity(arity)
                .paramLabel(label)
                .description(description);
    }
}
