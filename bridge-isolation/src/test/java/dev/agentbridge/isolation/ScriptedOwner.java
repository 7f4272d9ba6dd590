package dev.agentbridge.isolation;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.agentbridge.AgentBridge;
import dev.agentbridge.ApplyOptions;
import dev.agentbridge.Rerun;
import dev.agentbridge.model.ApplyResult;
import dev.agentbridge.model.BridgeException;
import dev.agentbridge.model.Change;
import dev.agentbridge.model.FileDiff;
import dev.agentbridge.model.Obstacle;
import dev.agentbridge.model.Task;
import dev.agentbridge.model.TaskRequest;
import dev.agentbridge.model.TaskStatus;
import dev.agentbridge.spi.AgentContext;
import dev.agentbridge.testing.Machine;
import dev.agentbridge.testing.ShellAdapter;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** An owner with a real repository and an open bridge, whose agent runs each task's text as a shell script. */
final class ScriptedOwner implements AutoCloseable {
    /** The ways in which a test may expect a task to end. */
    enum Ending {
        WELL,
        NEEDS_APPROVAL,
        HELD_BY_CHECKS,
        TIMEOUT,
        OUT_OF_TOKENS,
        FAILED,
        OTHERWISE
    }

    final Machine machine;
    final Path project;
    AgentBridge bridge;

    ScriptedOwner(Path directory) throws Exception {
        machine = new Machine(directory);
        project = machine.project;
        configure(Map.of());
        bridge = builder().open();
    }

    AgentBridge.Builder builder() {
        return machine.bridge().adapter(new ShellAgent());
    }

    void configure(Map<String, ?> settings) throws IOException {
        Map<String, Object> all = new HashMap<>(Map.of(
                "default_agent",
                "shell",
                "agents",
                Map.of("shell", Map.of("type", "shell"), "other", Map.of("type", "shell"))));
        all.putAll(settings);
        machine.configure(all);
    }

    /** A bridge keeps the environment that it was opened with, so this opens another. */
    void export(Map<String, String> variables) {
        machine.environment.putAll(variables);
        bridge.close();
        bridge = builder().open();
    }

    TaskRequest.Builder request(String script) {
        return TaskRequest.builder(script).workspace(machine.project);
    }

    Task run(TaskRequest.Builder request) throws InterruptedException {
        return bridge.tasks().run(request.build());
    }

    Task run(Ending expected, TaskRequest.Builder request) throws InterruptedException {
        return ended(expected, run(request));
    }

    Task runWell(TaskRequest.Builder request) throws InterruptedException {
        return run(Ending.WELL, request);
    }

    Task runWell(String script) throws InterruptedException {
        return runWell(request(script));
    }

    Task runAndApply(TaskRequest.Builder request) throws InterruptedException {
        return applyWell(runWell(request));
    }

    Task runAndApply(String script) throws InterruptedException {
        return runAndApply(request(script));
    }

    /** Why no task is made of a request. */
    String rejectionOf(TaskRequest.Builder request) {
        BridgeException rejection = assertThrows(BridgeException.class, () -> run(request));
        assertThat(rejection.code()).isIn(BridgeException.Code.INVALID_REQUEST, BridgeException.Code.INVALID_CONFIG);
        return rejection.getMessage();
    }

    Task approve(Ending expected, String id, Rerun rerun) throws InterruptedException {
        return ended(expected, bridge.approvals().approve(id, rerun));
    }

    Task amend(String id, Ending expected) {
        return ended(expected, bridge.changes().amend(id));
    }

    String hunksOf(String id) {
        return bridge.changes().diff(id).stream().map(FileDiff::hunks).collect(Collectors.joining());
    }

    Task applyWell(Task task) {
        return applyWell(task.id(), ApplyOptions.toCheckout());
    }

    /** Requires the apply to go through, and gives the task as it is afterwards. */
    Task applyWell(String id, ApplyOptions options) {
        assertThat(bridge.changes().apply(id, options)).isInstanceOf(ApplyResult.Applied.class);
        return bridge.tasks().get(id);
    }

    List<Obstacle.Kind> refusalOf(Task task) throws Exception {
        return refusalOf(task.id(), ApplyOptions.toCheckout());
    }

    /** The reasons for which a task is not applied, which must leave the checkout as it was. */
    List<Obstacle.Kind> refusalOf(String id, ApplyOptions options) throws Exception {
        String look = "git status --porcelain; git diff HEAD";
        String before = shell(look);
        List<Obstacle.Kind> reasons = apply(bridge.tasks().get(id), options);
        assertThat(reasons).isNotEmpty();
        assertThat(shell(look)).isEqualTo(before);
        return reasons;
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

    List<String> status() throws Exception {
        return shell("git status --porcelain --untracked-files=all").lines().toList();
    }

    String prompt(int round) throws IOException {
        return Files.readString(machine.home.resolve("prompt-" + round));
    }

    /** A script that saves the rest of its prompt, for {@link #prompt}. */
    static String savingPrompt(String script) {
        return "printf '%s' \"$PROMPT\" > \"$HOME/prompt-$ROUND\"\n" + script;
    }

    /** Replaces the repository with what a command, run beside it, makes at {@code project}. */
    void replaceProject(String command) throws Exception {
        shell("cd ..; mv project first; " + command);
    }

    static List<String> paths(Task task) {
        return task.changes().stream().map(Change::path).toList();
    }

    @Override
    public void close() {
        bridge.close();
    }

    private static Task ended(Ending expected, Task task) {
        Ending ending = switch (task.verdict().orElseThrow()) {
            case PASSED, UNVERIFIED, NO_CHANGES -> Ending.WELL;
            case NEEDS_APPROVAL -> Ending.NEEDS_APPROVAL;
            case FAILED_CHECKS, NEEDS_REVIEW -> Ending.HELD_BY_CHECKS;
            case GAVE_UP, NOT_FINISHED ->
                task.failure()
                        .map(failure -> switch (failure.cause()) {
                            case QUOTA, BUDGET -> Ending.OUT_OF_TOKENS;
                            case AUTH, UNAVAILABLE -> Ending.OTHERWISE;
                            default -> Ending.FAILED;
                        })
                        .orElse(task.status() == TaskStatus.TIMEOUT ? Ending.TIMEOUT : Ending.OTHERWISE);
        };
        assertThat(ending).as(task::toJson).isEqualTo(expected);
        return task;
    }

    private static final class ShellAgent extends ShellAdapter {
        @Override
        public List<Path> protectedDirectories(AgentContext agent) {
            return List.of(Path.of(agent.environment().get("HOME"), ".shell"));
        }
    }
}
