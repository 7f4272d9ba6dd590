package dev.agentbridge.testing;

import java.io.IOException;
import java.util.List;

/** The protocol that the {@link FakeAgent} speaks, so that a real adapter can run it too. */
interface Dialect {
    /** Reads the input, announces the run, and returns its steps. */
    List<String> begin() throws IOException;

    boolean isGranted(String call);

    /** Reports that a call was refused. */
    void refuse(String call);

    /** Performs a step that only this dialect knows. */
    default void perform(String step, String subject) throws IOException {
        throw new IllegalArgumentException("no such step: " + step);
    }

    /** Ends a run whose steps are all done. */
    void end() throws IOException;

    /** Ends a run that was refused something it needs. */
    default void giveUp() throws IOException {
        end();
    }

    /** The lines of a prompt that start with {@code "> "}, without that. */
    static List<String> stepsIn(String prompt) {
        return prompt.lines()
                .filter(line -> line.startsWith("> "))
                .map(line -> line.substring(2))
                .toList();
    }
}
