package dev.agentbridge.cli.bench;

import dev.agentbridge.cli.CliMachine;
import java.nio.file.Path;
import java.util.List;

/** The rounds and the baseline of the rows that start a new process. */
final class ColdStart {
    static final Rounds ROUNDS = new Rounds(3, 61);

    private ColdStart() {}

    /** Plain {@code java}, with no flag but the class path. */
    static double helloWorld(CliMachine machine) throws Exception {
        String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
        String classes = Path.of(HelloWorld.class
                        .getProtectionDomain()
                        .getCodeSource()
                        .getLocation()
                        .toURI())
                .toString();
        return Rounds.timed(
                () -> machine.start(java, List.of("-cp", classes, HelloWorld.class.getName()))
                        .await(),
                run -> run.expect(0));
    }
}
