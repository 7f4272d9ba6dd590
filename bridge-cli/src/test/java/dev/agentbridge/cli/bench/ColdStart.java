package dev.agentbridge.cli.bench;

import dev.agentbridge.cli.CliMachine;
import dev.agentbridge.testing.Machine;
import dev.agentbridge.testing.Polling;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** A fresh copy of the package whose launcher has built its class-data archive, as it does on first use. */
final class ColdStart {
    static final Rounds ROUNDS = new Rounds(3, 61);

    private final String launcher;

    ColdStart(CliMachine machine) throws Exception {
        Path installed = machine.root.resolve("installed");
        Tools.run("cp", "-R", CliMachine.launcher().getParent().getParent().toString(), installed.toString());
        launcher = installed.resolve("bin/agent-bridge").toString();
        run(machine, "--version").expect(0);
        Polling.eventually(
                "the class-data archive",
                () -> Stream.of(installed.resolve("lib").toFile().list())
                        .filter(name -> name.endsWith(".jsa"))
                        .findAny());
    }

    Machine.Result run(CliMachine machine, String... arguments) throws IOException, InterruptedException {
        machine.environment.remove("AGENT_BRIDGE_ARCHIVE");
        return machine.start(launcher, List.of(arguments)).await();
    }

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
