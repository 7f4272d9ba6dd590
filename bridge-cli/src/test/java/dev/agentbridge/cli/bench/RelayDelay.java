package dev.agentbridge.cli.bench;

import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpServer;
import dev.agentbridge.AgentBridge;
import dev.agentbridge.cli.CliMachine;
import dev.agentbridge.model.Task;
import dev.agentbridge.model.TaskRequest;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** How much later a command in a box gets a reply's first byte through the relay than one outside gets it from the model. */
final class RelayDelay implements Row {
    private static final double MOST_ADDED = 5;
    private static final int REQUESTS = 100;
    private static final String KEY = "dummy-" + "0123456789";

    /** In a box, codex's arguments name the relay. */
    private static final String CALLS = """
            address=$(echo "$*" | grep -o 'http://127.0.0.1:[0-9]*/v1' || echo %s)
            head -c 50000 /dev/zero > request
            for i in $(seq %d); do
              curl -fsS -o /dev/null -w '%%{time_starttransfer}\\n' -H "Authorization: Bearer $CODEX_API_KEY" --data-binary @request $address/responses || break
            done > seconds""";

    @Override
    public List<Figure> measure(Path scratch) throws Exception {
        HttpServer model = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        model.createContext("/", exchange -> {
            exchange.getRequestBody().readAllBytes();
            exchange.sendResponseHeaders(
                    exchange.getRequestHeaders().getFirst("Authorization").endsWith(KEY) ? 200 : 401, -1);
            exchange.close();
        });
        model.start();
        String address = "http://127.0.0.1:" + model.getAddress().getPort() + "/v1";
        CliMachine machine = new CliMachine(scratch);
        machine.environment.put("CODEX_API_KEY", KEY);
        Files.writeString(
                Files.createDirectory(machine.home.resolve(".codex")).resolve("config.toml"),
                "openai_base_url = '" + address + "'");
        StandIn.install(machine, CALLS.formatted(address, REQUESTS), "--skip-git-repo-check");
        try (AgentBridge bridge = machine.bridge().open()) {
            double[] millis = new Rounds(1, 5)
                    .medians(() -> firstByte(bridge, machine, true), () -> firstByte(bridge, machine, false));
            return List.of(Figure.atMostMore(
                    MOST_ADDED, "A reply's first byte through the relay", millis[0], "directly", millis[1]));
        } finally {
            model.stop(0);
        }
    }

    private static double firstByte(AgentBridge bridge, CliMachine machine, boolean sandbox) throws Exception {
        Task task = bridge.tasks()
                .run(TaskRequest.builder("Call the model")
                        .workspace(machine.project)
                        .sandbox(sandbox)
                        .build());
        StandIn.requireAnswered(task);
        double[] seconds = Files.readAllLines(task.worktree().orElseThrow().resolve("seconds")).stream()
                .mapToDouble(Double::parseDouble)
                .sorted()
                .toArray();
        assertThat(seconds).as("the calls that the model accepted").hasSize(REQUESTS);
        return seconds[REQUESTS / 2] * 1000;
    }
}
