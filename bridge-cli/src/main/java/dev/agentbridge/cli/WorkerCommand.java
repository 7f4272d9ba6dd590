package dev.agentbridge.cli;

import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** The process of a detached task. Only {@code --detach} starts it, so help does not list it. */
final class WorkerCommand extends BridgeCommand {
    private final Supplier<String> id = taskId();

    WorkerCommand() {
        super("Run a task that was detached.", "agent-bridge delegate --detach \"Fix the pager\"");
    }

    /** The command that starts this one, up to the task's id. The launcher is preferred, since it sets the JVM's locale and options. */
    static List<String> words(Optional<Path> config) {
        String launcher = System.getProperty("agentbridge.launcher");
        Stream<String> program = launcher != null
                ? Stream.of(launcher)
                : Stream.of(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-cp",
                        System.getProperty("java.class.path"),
                        Main.class.getName());
        return Stream.of(
                        program,
                        Stream.of("worker"),
                        config.stream().flatMap(file -> Stream.of("--config", file.toString())))
                .flatMap(words -> words)
                .toList();
    }

    @Override
    ExitCode execute() throws InterruptedException {
        return ExitCode.of(bridge().tasks().adopt(id.get()).await(), false);
    }
}
