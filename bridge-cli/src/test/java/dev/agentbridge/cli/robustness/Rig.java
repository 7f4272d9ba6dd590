package dev.agentbridge.cli.robustness;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.agentbridge.AgentBridge;
import dev.agentbridge.cli.CliMachine;
import dev.agentbridge.model.BridgeException;
import dev.agentbridge.model.Task;
import dev.agentbridge.model.TaskRequest;
import dev.agentbridge.testing.FakeAgent;
import dev.agentbridge.testing.Machine;
import dev.agentbridge.testing.Polling;
import dev.agentbridge.testing.Processes;
import java.io.IOException;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardWatchEventKinds;
import java.nio.file.WatchService;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** A machine whose agent is the {@link FakeAgent}, with a bridge on its state directory and ways to look from outside. */
final class Rig implements AutoCloseable {
    static final String COMMAND = "make test";

    private static final String WRAPPER = """
            #!/bin/sh
            ulimit -S -f unlimited
            case "$*" in
              --version) echo 1.19.5 ;;
              'run --help') echo --format --auto ;;
              'debug config') echo '{"permission":{"bash":"ask"}}' ;;
              *) LC_ALL=C.UTF-8 exec %s ;;
            esac
            """;

    final CliMachine machine;
    final AgentBridge bridge;
    final List<BridgeException> problems = new CopyOnWriteArrayList<>();

    private final Path agent;

    Rig(Path directory) throws IOException, InterruptedException {
        machine = new CliMachine(directory);
        agent = Files.writeString(machine.root.resolve("agent"), WRAPPER.formatted(FakeAgent.shellCommand("opencode")));
        Files.setPosixFilePermissions(agent, PosixFilePermissions.fromString("rwx------"));
        configure(Map.of());
        bridge = machine.bridge().onProblem(problems::add).open();
    }

    static String script(String... steps) {
        return Stream.of(steps).map(step -> "\n> " + step).collect(joining("", "Follow the steps.", ""));
    }

    /** The agent speaks only the one-shot protocol, and a profile with arguments keeps to that under a rule too. */
    void configureForRules() throws IOException {
        configure(Map.of(
                "agents", Map.of("opencode", Map.of("executable", agent.toString(), "args", List.of("--print-logs")))));
    }

    void configure(Map<String, ?> more) throws IOException {
        Map<String, Object> configuration = new HashMap<>(more);
        configuration.put("default_agent", "opencode");
        configuration.putIfAbsent("agents", Map.of("opencode", Map.of("executable", agent.toString())));
        machine.configure(configuration);
    }

    /** Has the machine's commands run this shell text before each call to git. This rig's own bridge calls git directly. */
    void wrapGit(String prelude) throws IOException {
        Path folder = Files.createDirectories(machine.root.resolve("bin"));
        Files.setPosixFilePermissions(
                Files.writeString(folder.resolve("git"), "#!/bin/sh\n" + prelude + "\nexec /usr/bin/git \"$@\"\n"),
                PosixFilePermissions.fromString("rwx------"));
        machine.environment.put("PATH", folder + ":/usr/bin:/bin");
    }

    /** Runs a task in a worktree, from this JVM. */
    Task run(String script) throws InterruptedException {
        return bridge.tasks()
                .run(TaskRequest.builder(script).workspace(machine.project).build());
    }

    Task task(String id) {
        return bridge.tasks().get(id);
    }

    Task awaitTask(String what, Predicate<Task> condition) throws Exception {
        return Polling.eventually(
                what, () -> bridge.tasks().list().stream().filter(condition).findFirst());
    }

    /** The ids of the tasks whose agent has noted this, in order. */
    List<String> noted(String what) throws IOException {
        Path ledger = machine.home.resolve(FakeAgent.LEDGER);
        return !Files.exists(ledger)
                ? List.of()
                : Files.readAllLines(ledger).stream()
                        .filter(line -> line.endsWith(" " + what))
                        .map(line -> line.substring(0, line.indexOf(' ')))
                        .toList();
    }

    String awaitNote(String what) throws Exception {
        return Polling.eventually("the note " + what, () -> noted(what).stream().findFirst());
    }

    /** Lets the agents that await this name go on. */
    void release(String name) throws IOException {
        Files.createFile(machine.home.resolve(name));
    }

    List<ProcessHandle> processes() {
        return Processes.workingIn(machine.root);
    }

    /** The processes that run detached tasks. */
    List<ProcessHandle> workers() {
        return processes().stream()
                .filter(process ->
                        process.info().arguments().stream().flatMap(Stream::of).anyMatch("worker"::equals))
                .toList();
    }

    /** A fault while the JVM starts would prove nothing, so this returns when the command first writes to the state. */
    Machine.Running startAndAwaitFirstWrite(String... arguments) throws IOException, InterruptedException {
        try (WatchService watcher = FileSystems.getDefault().newWatchService()) {
            machine.state.register(watcher, StandardWatchEventKinds.ENTRY_CREATE);
            Machine.Running command = machine.start(arguments);
            assertThat(watcher.poll(3, TimeUnit.MINUTES))
                    .as("a write by %s", arguments[0])
                    .isNotNull();
            return command;
        }
    }

    void awaitNoProcess() throws Exception {
        Polling.until(
                "the end of every process in " + machine.root, () -> processes().isEmpty());
    }

    @Override
    public void close() {
        bridge.close();
        processes().forEach(ProcessHandle::destroyForcibly);
    }
}
