package dev.agentbridge.cli.bench;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.agentbridge.AgentBridge;
import dev.agentbridge.agents.testkit.ScriptedModel;
import dev.agentbridge.cli.CliMachine;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** One answer from the real codex: through a warm bridge, bare, and through the vendor's own SDK in a warm Node. */
final class CodexTask implements Row {
    private static final Path AGENTS = Path.of(System.getProperty("agents.dir"));
    private static final String CODEX = "codex-0.177.3";
    private static final String SDK = "codex-sdk";
    private static final String SDK_VERSION = "0.169.0";
    private static final int WARM_UP_TASKS = 500;
    private static final String PROMPT = "Say that you are done";

    @Override
    public List<Figure> measure(Path scratch) throws Exception {
        Tools.run("../.ci/install-agents", AGENTS.toString());
        String codex = nativeCodex();
        warmTheJvm(new CliMachine(scratch.resolve("warm-up")));
        try (ScriptedModel model = ScriptedModel.start()) {
            CliMachine bridged = machine(scratch.resolve("bridged"), model);
            CliMachine bare = machine(scratch.resolve("bare"), model);
            bridged.configure(Map.of("default_agent", "codex", "agents", Map.of("codex", Map.of("executable", codex))));
            Process node = startSdk(machine(scratch.resolve("sdk"), model), codex);
            try (AgentBridge bridge = bridged.bridge().open();
                    PrintStream prompts = new PrintStream(node.getOutputStream(), true, UTF_8);
                    BufferedReader answers = node.inputReader(UTF_8)) {
                double[] millis = new Rounds(10, 101)
                        .medians(
                                () -> Rounds.timed(
                                        () -> bridge.tasks().run(StandIn.inPlace(bridged.project)),
                                        StandIn::requireAnswered),
                                () -> Rounds.timed(
                                        () -> bare.start(
                                                        codex,
                                                        List.of(
                                                                "exec",
                                                                "--json",
                                                                "--sandbox",
                                                                "workspace-write",
                                                                PROMPT))
                                                .await(),
                                        run -> assertThat(run.expect(0).stdout())
                                                .contains(StandIn.ANSWER, "turn.completed")),
                                () -> Rounds.timed(
                                        () -> {
                                            prompts.println(PROMPT);
                                            return answers.readLine();
                                        },
                                        answer -> assertThat(answer).isEqualTo(StandIn.ANSWER)));
                return List.of(
                        Figure.atMost(1.1, "One-answer codex task", millis[0], "`codex exec`", millis[1]),
                        Figure.beside("One-answer codex task", millis[0], "`@openai/codex-sdk`", millis[2]));
            } finally {
                node.destroy();
            }
        }
    }

    /** The JVM compiles a method only after hundreds of calls, and most of the bridge's are called once a task. */
    private static void warmTheJvm(CliMachine machine) throws Exception {
        StandIn.install(machine, "");
        try (AgentBridge bridge = machine.bridge().open()) {
            for (int i = 0; i < WARM_UP_TASKS; i++) {
                StandIn.requireAnswered(bridge.tasks().run(StandIn.inPlace(machine.project)));
            }
        }
        Tools.run("sync");
    }

    private static CliMachine machine(Path directory, ScriptedModel model) throws IOException, InterruptedException {
        CliMachine machine = new CliMachine(directory);
        machine.environment.putAll(model.prepareHome(machine.home));
        return machine;
    }

    /** The binary itself: npm's wrapper would add Node's start-up to both sides, and flatter the ratio. */
    private static String nativeCodex() throws IOException {
        try (Stream<Path> files = Files.find(
                AGENTS.resolve(CODEX),
                10,
                (file, attributes) -> attributes.isRegularFile() && file.endsWith("codex"))) {
            return files.findFirst().orElseThrow().toString();
        }
    }

    private static Process startSdk(CliMachine machine, String codex) throws Exception {
        Path folder = AGENTS.resolve(SDK + "-" + SDK_VERSION);
        Path module = folder.resolve("node_modules/@openai/" + SDK + "/dist/index.js");
        if (!Files.exists(module)) {
            Tools.run(
                    "npm",
                    "install",
                    "--prefix",
                    folder.toString(),
                    "--omit=optional",
                    "--no-audit",
                    "--no-fund",
                    "--no-package-lock",
                    "@openai/" + SDK + "@" + SDK_VERSION);
        }
        ProcessBuilder node = new ProcessBuilder("node", Tools.script("codex-sdk.mjs"), module.toString(), codex)
                .directory(machine.project.toFile())
                .redirectError(ProcessBuilder.Redirect.INHERIT);
        node.environment().clear();
        node.environment().putAll(machine.environment);
        return node.start();
    }
}
