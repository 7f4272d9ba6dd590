package dev.agentbridge.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.agentbridge.model.BridgeException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.function.Consumer;
import java.util.function.Function;

/**
 * Prints a list as it is read, so that it can be of any length. Not thread-safe.
 *
 * @param <T> the items
 */
final class LongList<T> {
    private static final int ROWS_AT_ONCE = 1000;

    private final Cli cli;
    private final Consumer<Consumer<T>> source;
    private long count;

    /** The source passes each item to the action that it is given. */
    LongList(Cli cli, Consumer<Consumer<T>> source) {
        this.cli = cli;
        this.source = source;
    }

    ExitCode printTable(Table table, Consumer<T> addRow, String whenEmpty) {
        try {
            forEach(item -> {
                if (count > 0 && count % ROWS_AT_ONCE == 0) {
                    write(table.orElse("") + System.lineSeparator());
                }
                addRow.accept(item);
            });
            cli.terminal.print(table.orElse(whenEmpty));
            return ExitCode.DONE;
        } catch (UncheckedIOException explainedAsEveryCommandEnds) {
            return ExitCode.FAILED;
        }
    }

    ExitCode printJson(Function<T, String> document) {
        try {
            forEach(item -> write((count == 0 ? "[" : ",") + JsonObject.inert(document.apply(item))));
            cli.terminal.print(count == 0 ? "[]" : "]");
            return ExitCode.DONE;
        } catch (UncheckedIOException explainedAsEveryCommandEnds) {
            return ExitCode.FAILED;
        } catch (BridgeException e) {
            if (count == 0) {
                throw e;
            }
            // What was printed cannot be taken back, so the error ends the array.
            cli.terminal.print(","
                    + JsonObject.inert(new JsonObject()
                            .error(FrontEnds.name(e.code()), e.getMessage())
                            .toString()) + "]");
            cli.terminal.note("agent-bridge: " + TaskText.message(e.getMessage()));
            return ExitCode.of(e.code());
        }
    }

    private void forEach(Consumer<T> action) {
        source.accept(item -> {
            if (cli.isInterrupted()) {
                throw new BridgeException(BridgeException.Code.CANCELED, "interrupted before the end of the list");
            }
            action.accept(item);
            count++;
        });
    }

    private void write(String text) {
        try {
            cli.terminal.output().write(text.getBytes(UTF_8));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
