package dev.agentbridge.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import dev.agentbridge.AgentBridge;
import dev.agentbridge.agents.testkit.Script;
import dev.agentbridge.agents.testkit.ScriptedAgent;
import dev.agentbridge.model.BridgeException;
import dev.agentbridge.model.SafeText;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** Walks through the whole loop with the scripted agent. */
final class DemoCommand extends BridgeCommand {
    private static final String BROKEN =
            "class Pager {\n    int pages(int items, int size) {\n        return items / size;\n    }\n}\n";
    private static final Script SCRIPT = Script.start()
            .write("Pager.java", BROKEN.replace("items / size", "(items + size - 1) / size"))
            .run("mvn -q test")
            .answer("Fixed the rounding in Pager.");
    private static final String VERIFY = "git grep -q \"size - 1\" Pager.java";

    DemoCommand() {
        super(
                "Run the whole loop in a scratch repository, with a scripted agent: no model, account or network.",
                "agent-bridge demo");
    }

    @Override
    ExitCode execute() throws IOException, InterruptedException {
        Path scratch = Files.createTempDirectory("agent-bridge-demo-").toRealPath();
        try {
            Path project = createProject(scratch.resolve("project"), git());
            // A demo's JSON is the applied task alone.
            Terminal shown = json.get()
                    ? new Terminal(
                            InputStream.nullInputStream(),
                            OutputStream.nullOutputStream(),
                            OutputStream.nullOutputStream(),
                            Terminal.Kind.PLAIN)
                    : terminal();
            Map<String, String> environment = new HashMap<>(cli().environment);
            environment.put("AGENT_BRIDGE_HOME", scratch.resolve("state").toString());
            Supplier<Cli> commands = () ->
                    new Cli(shown, environment, project, builder -> builder.adapter(ScriptedAgent.following(SCRIPT)));
            try (AgentBridge bridge =
                    AgentBridge.builder().environment(environment).open()) {
                shown.print(
                        "This demo uses a scripted agent in a scratch repository. No model, account or network is involved,\nand the agent only pretends to run its command.");
                step(
                        commands,
                        ExitCode.NEEDS_APPROVAL,
                        "delegate",
                        "--agent",
                        "scripted",
                        "--verify",
                        VERIFY,
                        "Fix the pager and run the tests");
                step(commands, ExitCode.DONE, "approvals");
                step(
                        commands,
                        ExitCode.DONE,
                        "approve",
                        Commands.shortId(bridge.approvals().pending().get(0).id()),
                        "--grant",
                        "command:mvn -q test",
                        "--yes");
                String rerun = Commands.shortId(bridge.tasks().list().get(0).id());
                step(commands, ExitCode.DONE, "diff", rerun);
                step(commands, ExitCode.DONE, "apply", rerun);
                return print(
                        bridge.tasks().get(rerun)::toJson,
                        () -> "\nNow try a real agent, in your own repository:\n\n  " + launcher()
                                + " delegate \"Fix the pager and run the tests\"");
            }
        } finally {
            try (Stream<Path> files = Files.walk(scratch)) {
                files.sorted(Comparator.reverseOrder())
                        .map(Path::toFile)
                        // Git's objects are read-only, which on Windows keeps them from being deleted.
                        .filter(file -> file.setWritable(true))
                        .forEach(File::delete);
            }
        }
    }

    /** Given a bare name, Windows would look in the current directory first. */
    private static String git() {
        return Stream.of(requireNonNullElse(System.getenv("PATH"), "").split(File.pathSeparator, -1))
                .flatMap(folder -> Stream.of(new File(folder, "git.exe"), new File(folder, "git")))
                .filter(file -> file.isAbsolute() && file.isFile() && file.canExecute())
                .findFirst()
                .map(File::getPath)
                .orElseThrow(() -> new BridgeException(
                        BridgeException.Code.ISOLATION,
                        "cannot make the demo's repository: git is not on PATH; check that git is installed"));
    }

    private static String launcher() {
        return SafeText.wordToPaste(System.getProperty("agentbridge.launcher", "agent-bridge"));
    }

    private static void step(Supplier<Cli> commands, ExitCode expected, String... arguments) {
        Cli cli = commands.get();
        cli.terminal.print("\n"
                + Style.CYAN.on(
                        cli.terminal,
                        "$ agent-bridge "
                                + Stream.of(arguments)
                                        .map(SafeText::wordToPaste)
                                        .collect(joining(" "))));
        int exitCode = cli.runStep(arguments).value;
        if (exitCode != expected.value) {
            throw new BridgeException(
                    BridgeException.Code.ISOLATION,
                    "the demo's \"" + arguments[0] + "\" exited with " + exitCode + "; its output above says why");
        }
    }

    private static Path createProject(Path project, String program) throws InterruptedException {
        try {
            Files.writeString(Files.createDirectory(project).resolve("Pager.java"), BROKEN);
            for (List<String> arguments : List.of(
                    List.of("init", "-q"),
                    List.of("add", "-f", "Pager.java"),
                    List.of("commit", "-q", "--no-gpg-sign", "-m", "Add the pager"))) {
                ProcessBuilder git = new ProcessBuilder(
                                program,
                                "-c",
                                "user.name=Demo",
                                "-c",
                                "user.email=demo@localhost",
                                "-c",
                                "core.hooksPath=/dev/null")
                        .directory(project.toFile())
                        .redirectErrorStream(true);
                git.command().addAll(arguments);
                git.environment().keySet().removeIf(name -> name.startsWith("GIT_"));
                Process process = git.start();
                String said = new String(process.getInputStream().readAllBytes(), UTF_8);
                if (process.waitFor() != 0) {
                    throw new IOException(said.strip());
                }
            }
            return project;
        } catch (IOException e) {
            throw new BridgeException(
                    BridgeException.Code.ISOLATION,
                    "cannot make the demo's repository: " + e.getMessage() + "; check that git is installed",
                    e);
        }
    }
}
