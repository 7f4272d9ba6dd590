package dev.agentbridge.agents;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.agentbridge.agents.agy.AgyAdapter;
import dev.agentbridge.agents.claude.ClaudeAdapter;
import dev.agentbridge.agents.codex.CodexAdapter;
import dev.agentbridge.agents.internal.AgentFiles;
import dev.agentbridge.agents.internal.RecordingChannel;
import dev.agentbridge.agents.opencode.OpenCodeAdapter;
import dev.agentbridge.agents.testkit.SampleRun;
import dev.agentbridge.model.TaskEvent;
import dev.agentbridge.spi.AgentAdapter;
import dev.agentbridge.spi.AgentResult;
import dev.agentbridge.spi.OutputParser;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** One recorded run, and what really happened in it. */
record Transcript(String agent, Path folder) {
    static final ObjectMapper JSON = new ObjectMapper();
    private static final Path ROOT = Path.of("src/test/resources/transcripts");

    static Transcript named(String path) {
        return new Transcript(path.substring(0, path.indexOf('/')), ROOT.resolve(path));
    }

    static List<Transcript> with(String file) {
        try (Stream<Path> files = Files.walk(ROOT)) {
            return files.filter(path -> path.endsWith(file))
                    .sorted()
                    .map(path -> new Transcript(ROOT.relativize(path).getName(0).toString(), path.getParent()))
                    .toList();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    static OutputParser parserFor(String agent, Consumer<TaskEvent> events) {
        return switch (agent) {
            case "codex" -> CodexAdapter.parser(events);
            case "opencode" -> OpenCodeAdapter.parser(events);
            case "agy" -> AgyAdapter.parser(events);
            default -> ClaudeAdapter.parser(events);
        };
    }

    static AgentResult parse(OutputParser parser, String stdout, String stderr) {
        try {
            return parser.parse(
                    new ByteArrayInputStream(stdout.getBytes(UTF_8)), new ByteArrayInputStream(stderr.getBytes(UTF_8)));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    static JsonNode json(String text) {
        try {
            return JSON.readTree(text);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    boolean isTwoWay() {
        return Files.exists(folder.resolve("exchange.jsonl"));
    }

    /** What the agent wrote to stdout. */
    String stdout() {
        return isTwoWay()
                ? exchange().stream()
                        .filter(line -> line.path("dir").asText().equals("recv"))
                        .map(line -> line.path("msg") + "\n")
                        .collect(joining())
                : read("stdout.jsonl");
    }

    String stderr() {
        return read("stderr.txt");
    }

    List<JsonNode> exchange() {
        return read("exchange.jsonl").lines().map(Transcript::json).toList();
    }

    JsonNode truth() {
        return json(read("case.json")).path("truth");
    }

    /** The parser that the adapter would read this run with. */
    OutputParser parser(RecordingChannel channel) {
        if (!isTwoWay()) {
            return parserFor(agent, channel::emit);
        }
        AgentAdapter adapter = agent.equals("codex")
                ? new CodexAdapter()
                : agent.equals("claude") ? new ClaudeAdapter() : new OpenCodeAdapter();
        return dialogue(adapter, channel);
    }

    /** The parser of a run in which the adapter may hold requests. */
    static OutputParser dialogue(AgentAdapter adapter, RecordingChannel channel) {
        SampleRun run = SampleRun.builder(adapter, Path.of("/home/dev"))
                .holdsRequests(true)
                .offline()
                .build();
        return adapter.launch(run).newParser(channel);
    }

    AgentResult result() {
        return parse(parser(new RecordingChannel()), stdout(), stderr());
    }

    @Override
    public String toString() {
        return AgentFiles.withSlashes(ROOT.relativize(folder));
    }

    private String read(String file) {
        try {
            return Files.exists(folder.resolve(file)) ? Files.readString(folder.resolve(file)) : "";
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
