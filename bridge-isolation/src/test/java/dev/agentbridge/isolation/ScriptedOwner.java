package dev.agentbridge.isolation;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.agentbridge.AgentBridge;
import dev.agentbridge.ApplyOptions;
import dev.agentbridge.model.ApplyResult;
import dev.agentbridge.model.Change;
import dev.agentbridge.model.Obstacle;
import dev.agentbridge.model.Task;
import dev.agentbridge.model.TaskRequest;
import dev.agentbridge.spi.AgentContext;
import dev.agentbridge.spi.Launch;
import dev.agentbridge.spi.RunContext;
import dev.agentbridge.testing.FakeAdapter;
import dev.agentbridge.testing.FakeAgent;
import dev.agentbridge.testing.Machine;
import java.io.IOException;
import java.net.URLEncoder;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** An owner with a real repository and an open bridge, whose agent runs each task's text as a shell script. */
final class ScriptedOwner implements AutoCloseable {
    final Machine machine;
    final AgentBridge bridge;

    ScriptedOwner(Path directory) throws Exception {
        machine = new Machine(directory);
        configure(Map.of());
        bridge = builder().open();
    }

    AgentBridge.Builder builder() {
        return machine.bridge().adapter(new ShellAgent());
    }

    void configure(Map<String, ?> settings) throws IOException {
        Map<String, Object> all = new HashMap<>(settings);
        all.put("agents", Map.of("shell", Map.of("type", "shell", "executable", FakeAgent.JAVA)));
        machine.configure(all);
    }

    TaskRequest.Builder request(String script) {
        return TaskRequest.builder(script).workspace(machine.project);
    }

    Task run(TaskRequest.Builder request) throws InterruptedException {
        return bridge.tasks().run(request.build());
    }

    /** The kinds of obstacle to an apply; none if it went through. */
    List<Obstacle.Kind> apply(Task task, ApplyOptions options) {
        return bridge.changes().apply(task.id(), options) instanceof ApplyResult.Refused refused
                ? refused.obstacles().stream().map(Obstacle::kind).toList()
                : List.of();
    }

    String shell(String script) throws Exception {
        return machine.start("/bin/sh", List.of("-ec", script))
                .await()
                .expect(0)
                .stdout();
    }

    void commit(String script) throws Exception {
        shell(script + "\n" + Project.COMMIT);
    }

    static List<String> paths(Task task) {
        return task.changes().stream().map(Change::path).toList();
    }

    @Override
    public void close() {
        bridge.close();
    }

    /** In the script, {@code $PROMPT} is the rest of the prompt. What the script prints is the answer. */
    private static final class ShellAgent extends FakeAdapter {
        private static final String AFTER_SCRIPT = "\n# Paths you own";

        ShellAgent() {
            super("shell");
        }

        @Override
        protected List<String> steps(RunContext run) {
            String script = run.prompt().substring(0, run.prompt().indexOf(AFTER_SCRIPT));
            return List.of("script " + URLEncoder.encode(script + "\necho @done", UTF_8));
        }

        @Override
        public List<Path> protectedDirectories(AgentContext agent) {
            return List.of(Path.of(agent.environment().get("HOME"), ".shell"));
        }

        @Override
        public Launch launch(RunContext run) {
            return super.launch(run)
                    .withVariables(
                            Map.of("PROMPT", run.prompt().substring(run.prompt().indexOf(AFTER_SCRIPT))));
        }
    }
}
