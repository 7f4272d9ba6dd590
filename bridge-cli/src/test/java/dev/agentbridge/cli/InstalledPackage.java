package dev.agentbridge.cli;

import dev.agentbridge.testing.Machine;
import dev.agentbridge.testing.Polling;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** This JVM's copy of the package, as a user has it after its first use: the launcher has built its class-data archive. */
final class InstalledPackage {
    private static Path launcher;

    private InstalledPackage() {}

    static synchronized Path launcher() throws IOException, InterruptedException {
        if (launcher == null) {
            launcher = install();
        }
        return launcher;
    }

    private static Path install() throws IOException, InterruptedException {
        Machine machine = new Machine(Files.createTempDirectory(Path.of("target"), "installed-"));
        Path folder = machine.root.resolve("package");
        copyTo(folder, machine);
        Path script = folder.resolve("bin/agent-bridge");
        machine.environment.remove("AGENT_BRIDGE_ARCHIVE");
        machine.start(script.toString(), List.of("--version")).await().expect(0);
        Polling.until("the class-data archive", () -> {
            List<String> names = List.of(folder.resolve("lib").toFile().list());
            return names.stream().anyMatch(name -> name.endsWith(".jsa"))
                    && names.stream().noneMatch(name -> name.endsWith(".work"));
        });
        try (Stream<Path> files = Files.walk(machine.root)) {
            files.forEach(file -> file.toFile().deleteOnExit());
        }
        return script;
    }

    /** Copies the build's package, without an archive that a run by hand may have left in it. */
    static void copyTo(Path folder, Machine machine) throws IOException, InterruptedException {
        String built = CliMachine.launcher().getParent().getParent().toString();
        machine.start("cp", List.of("-R", built, folder.toString())).await().expect(0);
        machine.start("find", List.of(folder.toString(), "-name", "*.jsa", "-delete"))
                .await()
                .expect(0);
    }
}
