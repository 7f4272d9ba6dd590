package dev.agentbridge.cli;

import dev.agentbridge.model.Task;
import java.util.function.Supplier;

/** What a command has to say about one task. Only the form that is asked for is computed. */
record Report(Supplier<String> document, Supplier<String> text, ExitCode exitCode) {
    static Report done(Task task, Supplier<String> text) {
        return new Report(task::toJson, text, ExitCode.DONE);
    }
}
