package dev.agentbridge.cli.worktrees;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.agentbridge.AgentBridge;
import dev.agentbridge.cli.CliMachine;
import dev.agentbridge.spi.AgentAdapter;
import dev.agentbridge.testing.Machine;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Someone at a machine whose only agent is the {@link ScriptAdapter}. */
final class Owner {
    private static final String COMMIT =
            "git add -A && git -c user.name=Owner -c user.email=owner@localhost commit -q --no-gpg-sign -m change";

    final CliMachine machine;
    final Path project;
    final Path providers;

    Owner(Path directory) throws Exception {
        machine = new CliMachine(directory);
        project = machine.project;
        providers = machine.root.resolve("providers");
        Files.writeString(
                Files.createDirectories(providers.resolve("META-INF/services")).resolve(AgentAdapter.class.getName()),
                ScriptAdapter.class.getName());
        configure(Map.of());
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

    /** Runs a command, which discovers the agent as it would any other. */
    Machine.Result run(String... arguments) throws IOException {
        ClassLoader usual = Thread.currentThread().getContextClassLoader();
        try (URLClassLoader loader =
                new URLClassLoader(new URL[] {providers.toUri().toURL()}, usual)) {
            Thread.currentThread().setContextClassLoader(loader);
            return machine.runHere(arguments);
        } finally {
            Thread.currentThread().setContextClassLoader(usual);
        }
    }

    AgentBridge open() {
        return machine.bridge().adapter(new ScriptAdapter()).open();
    }

    /** Runs a command that must end with this exit code, and reads the task that it prints. */
    Printed expect(int exitCode, String... arguments) throws IOException {
        return new Printed(
                run(Stream.concat(Stream.of(arguments), Stream.of("--json")).toArray(String[]::new))
                        .expect(exitCode)
                        .json());
    }

    Printed delegate(int exitCode, String script, String... options) throws IOException {
        return expect(
                exitCode,
                Stream.concat(Stream.of("delegate", script), Stream.of(options)).toArray(String[]::new));
    }

    Printed delegate(String script, String... options) throws IOException {
        return delegate(0, script, options);
    }

    void apply(Printed task) throws IOException {
        expect(0, "apply", task.id());
    }

    /** The reasons for which a task is not applied, which must leave the checkout as it was. */
    List<String> refusalOf(Printed task) throws Exception {
        String look = "git status --porcelain; git diff HEAD";
        String before = shell(look);
        List<String> reasons = expect(7, "apply", task.id()).each("/apply/obstacles", "/kind");
        assertThat(shell(look)).isEqualTo(before);
        return reasons;
    }

    String shell(String script) throws Exception {
        return machine.start("/bin/sh", List.of("-ec", script))
                .await()
                .expect(0)
                .stdout();
    }

    void commit(String script) throws Exception {
        shell(script + "\n" + COMMIT);
    }

    /** Replaces the repository with what a command, run beside it, makes at {@code project}. */
    void replaceProject(String command) throws Exception {
        shell("cd ..; mv project first; " + command);
    }

    /** A script that saves the rest of its prompt, for {@link #prompt}. */
    static String savingPrompt(String script) {
        return "printf '%s' \"$PROMPT\" > \"$HOME/prompt-$ROUND\"\n" + script;
    }

    String prompt(int round) throws IOException {
        return Files.readString(machine.home.resolve("prompt-" + round));
    }

    List<String> status() throws Exception {
        return shell("git status --porcelain --untracked-files=all").lines().toList();
    }

    /** A JSON document that a command printed. */
    record Printed(JsonNode json) {
        String id() {
            return text("/id");
        }

        String text(String pointer) {
            return json.requiredAt(pointer).asText();
        }

        List<String> each(String array, String pointer) {
            return json.requiredAt(array)
                    .valueStream()
                    .map(element -> element.requiredAt(pointer).asText())
                    .toList();
        }

        List<String> changes() {
            return each("/changes", "/path");
        }

        List<String> warnings() {
            return each("/warnings", "");
        }

        Path worktree() {
            return Path.of(text("/worktree"));
        }
    }
}
