package dev.agentbridge;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.agentbridge.internal.os.Disk;
import dev.agentbridge.internal.os.Trash;
import dev.agentbridge.model.BridgeException;
import dev.agentbridge.model.Isolation;
import dev.agentbridge.model.Task;
import dev.agentbridge.model.TaskRequest;
import dev.agentbridge.testing.FakeAdapter;
import dev.agentbridge.testing.Machine;
import dev.agentbridge.testing.Polling;
import dev.agentbridge.testing.Processes;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;

/** A scratch home and state directory, with two kinds of stand-in agent. Closing it closes its bridges and removes it. */
final class Bench implements AutoCloseable {
    static final Duration PATIENCE = Polling.PATIENCE;

    final Path root = scratch();
    final Path home = directory("home");
    final Path state = directory("owner/state");
    final Map<String, String> environment =
            new HashMap<>(Map.of("HOME", home.toString(), "USERPROFILE", home.toString(), "PATH", Machine.PATH));
    final FakeAdapter alpha = new FakeAdapter("alpha");
    final FakeAdapter beta = new FakeAdapter("beta");
    final List<BridgeException> problems = new CopyOnWriteArrayList<>();

    private final List<AgentBridge> opened = new ArrayList<>();
    private final AtomicInteger workspaces = new AtomicInteger();

    AgentBridge open() {
        return open(builder -> builder);
    }

    AgentBridge open(UnaryOperator<AgentBridge.Builder> settings) {
        AgentBridge bridge = settings.apply(AgentBridge.builder()
                        .withoutDiscovery()
                        .stateDirectory(state)
                        .environment(environment)
                        .adapter(alpha)
                        .adapter(beta)
                        .onProblem(problems::add))
                .open();
        opened.add(bridge);
        return bridge;
    }

    /** Writes the configuration, with single quotes for double ones. */
    void configure(String json) throws IOException {
        Disk.replace(state.resolve("config.json"), json.replace('\'', '"'));
    }

    /** A request to follow these steps in a new workspace. A step that starts like {@code "beta> "} is for that profile alone. */
    TaskRequest.Builder steps(String... steps) {
        return TaskRequest.builder(Stream.of(steps)
                        .map(step -> step.matches("\\w+> .*") ? step : "> " + step)
                        .collect(joining("\n", "Follow the steps.\n", "")))
                .workspace(directory("work/" + workspaces.incrementAndGet()))
                .isolation(Isolation.NONE)
                .sandbox(false);
    }

    TaskRequest request(String... steps) {
        return steps(steps).build();
    }

    /** Lets the steps {@code await} and {@code when} see this name. */
    void signal(String name) throws IOException {
        Files.createFile(home.resolve(name));
    }

    Path record(Task task) {
        return state.resolve("tasks/" + task.id() + ".json");
    }

    Path directory(String name) {
        try {
            return Files.createDirectories(root.resolve(name));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    List<ProcessHandle> processes() {
        return Processes.workingIn(root);
    }

    static Task await(AgentBridge bridge, String id, Predicate<Task> condition) throws InterruptedException {
        until(() -> condition.test(bridge.tasks().get(id)));
        return bridge.tasks().get(id);
    }

    static void until(BooleanSupplier condition) throws InterruptedException {
        Polling.until("the awaited condition", condition);
    }

    /** Checks that the bridge refuses a call with this code, and returns the message. */
    static String refusal(BridgeException.Code code, ThrowingCallable call) {
        BridgeException refusal = catchThrowableOfType(BridgeException.class, call);
        assertThat(refusal).as("the refusal").isNotNull();
        assertThat(refusal.code()).as(refusal.getMessage()).isEqualTo(code);
        return refusal.getMessage();
    }

    @Override
    public void close() {
        opened.forEach(AgentBridge::close);
        processes().forEach(ProcessHandle::destroyForcibly);
        Trash.remove(root);
    }

    private static Path scratch() {
        try {
            return Files.createTempDirectory("bench").toRealPath();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
