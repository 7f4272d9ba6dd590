package dev.agentbridge.agents;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.TextNode;
import dev.agentbridge.agents.internal.RecordingChannel;
import dev.agentbridge.model.Refusal;
import dev.agentbridge.spi.AgentResult;
import dev.agentbridge.spi.OutputParser;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.PropertyDefaults;
import net.jqwik.api.Provide;

/** What holds for every parser and dialogue, whatever reaches it. */
@PropertyDefaults(tries = 300)
class ParserPropertiesTest {
    private static final List<Transcript> RUNS = Stream.concat(
                    Transcript.with("stdout.jsonl").stream(), Transcript.with("exchange.jsonl").stream())
            .toList();
    private static final List<String> NOISE = List.of(
            "",
            "   ",
            "Downloading 45%",
            "{not json",
            "[1,2]",
            "null",
            "{}",
            "{\"type\":\"from.the.future\",\"event\":\"new\",\"method\":\"new/thing\"}",
            "\u001b[31mred\u001b[0m",
            "{\"a\":" + "[".repeat(5000));
    private static final List<String> ODD_VALUES = List.of(
            "null",
            "[]",
            "{}",
            "\"\"",
            "-1",
            "1e999",
            "99999999999999999999999",
            "true",
            "[[{\"type\":7}]]",
            "\"\\u0000 \\ud800\"");

    @Provide
    Arbitrary<Transcript> runs() {
        return Arbitraries.of(RUNS);
    }

    @Provide
    Arbitrary<Transcript> finishedRuns() {
        return runs().filter(run -> run.truth().path("succeeded").asBoolean());
    }

    @Property(seed = "1")
    void anyBytesGiveAResultAndNeverASuccess(
            @ForAll("runs") Transcript run, @ForAll byte[] stdout, @ForAll byte[] stderr) throws IOException {
        AgentResult result = run.parser(new RecordingChannel())
                .parse(new ByteArrayInputStream(stdout), new ByteArrayInputStream(stderr));

        assertThat(result.failure()).isPresent();
    }

    @Property(seed = "2", tries = 1500)
    void valuesOfAnyTypeInAnyFieldGiveAResult(@ForAll("runs") Transcript run, @ForAll Random random) {
        String mangled = edit(
                run,
                object -> object.properties().stream().map(Map.Entry::getKey).toList().stream()
                        .filter(field -> random.nextInt(12) == 0)
                        .forEach(field ->
                                object.set(field, Transcript.json(ODD_VALUES.get(random.nextInt(ODD_VALUES.size()))))));

        assertThatCode(() -> Transcript.parse(run.parser(new RecordingChannel()), mangled, run.stderr()))
                .doesNotThrowAnyException();
    }

    @Property(seed = "3")
    void chunksAndTheOrderOfTheTwoStreamsChangeNothing(@ForAll("runs") Transcript run, @ForAll Random random) {
        OutputParser parser = run.parser(new RecordingChannel());
        ByteArrayInputStream stdout = new ByteArrayInputStream(run.stdout().getBytes(UTF_8));
        ByteArrayInputStream stderr = new ByteArrayInputStream(run.stderr().getBytes(UTF_8));
        byte[] chunk = new byte[4096];
        while (stdout.available() + stderr.available() > 0) {
            int offset = random.nextInt(16);
            int most = random.nextInt(1 << random.nextInt(12)) + 1;
            if (random.nextBoolean()) {
                parser.stdout(chunk, offset, Math.max(0, stdout.read(chunk, offset, most)));
            } else {
                parser.stderr(chunk, offset, Math.max(0, stderr.read(chunk, offset, most)));
            }
            parser.result();
        }
        parser.end();

        assertThat(parser.result()).isEqualTo(run.result());
    }

    @Property(seed = "4")
    void crlfNoiseAndUnknownFieldsChangeNothing(@ForAll("runs") Transcript run, @ForAll Random random) {
        UnaryOperator<String> noisy = text -> text.lines()
                .map(line -> NOISE.get(random.nextInt(NOISE.size())) + "\r\n" + line + "\r\n")
                .collect(joining());
        String extended = edit(
                run,
                object -> object.set("added_later", Transcript.json("{\"type\":\"error\",\"status\":[\"ERROR\"]}")));

        assertThat(Transcript.parse(
                        run.parser(new RecordingChannel()), noisy.apply(extended), noisy.apply(run.stderr())))
                .isEqualTo(run.result());
    }

    @Property(seed = "5", tries = 1000)
    void aStreamCutBeforeItsEndIsNeverASuccess(@ForAll("finishedRuns") Transcript run, @ForAll Random random) {
        String whole = run.stdout();
        // A recording of a server goes on after the turn that the bridge reads.
        int ending = run.isTwoWay() && run.agent().equals("codex")
                ? whole.indexOf('\n', whole.indexOf("turn/completed"))
                : whole.stripTrailing().length();
        int cut = random.nextBoolean() ? random.nextInt(ending) : ending - 1 - random.nextInt(3);

        assertThat(Transcript.parse(run.parser(new RecordingChannel()), whole.substring(0, cut), run.stderr())
                        .failure())
                .isPresent();
    }

    @Provide
    Arbitrary<Set<String>> commands() {
        return Arbitraries.strings()
                .withChars("ab ,'\"()$\\é;")
                .ofMinLength(1)
                .ofMaxLength(12)
                .map(text -> "do " + text + ".")
                .set()
                .ofMaxSize(15);
    }

    @Property(seed = "6")
    void plantedRefusalsAreAllFoundOnceEach(
            @ForAll("plainRuns") String name, @ForAll("commands") Set<String> commands, @ForAll Random random) {
        Transcript run = Transcript.named(name);
        List<String> lines = new ArrayList<>(run.stdout().lines().toList());
        StringBuilder stderr = new StringBuilder();
        for (String command : commands) {
            for (int repeat = random.nextInt(2); repeat >= 0; repeat--) {
                lines.add(
                        1 + random.nextInt(lines.size() - 1),
                        planted(run.agent(), TextNode.valueOf(command).toString(), "call" + lines.size()));
                stderr.append("! permission requested: shell (").append(command).append("); auto-rejecting\n");
            }
        }

        AgentResult result = Transcript.parse(
                run.parser(new RecordingChannel()),
                String.join("\n", lines),
                run.agent().equals("opencode") ? stderr.toString() : "");

        assertThat(result.refusals()).extracting(Refusal::target).containsExactlyInAnyOrderElementsOf(commands);
    }

    @Property(seed = "7", tries = 100)
    void plantedRequestsAreAllHeldOnceEach(@ForAll("liveRuns") String name, @ForAll("commands") Set<String> commands) {
        Transcript run = Transcript.named(name);
        String recorded = run.stdout()
                .lines()
                .filter(line -> line.matches(".*(commandExecution/requestApproval|request_permission|can_use_tool).*"))
                .findFirst()
                .orElseThrow();
        String planted = commands.stream()
                .map(command -> {
                    JsonNode request = Transcript.json(recorded);
                    request.findParents("command").forEach(holder -> ((ObjectNode) holder).put("command", command));
                    return request + "\n";
                })
                .collect(joining());
        RecordingChannel channel = new RecordingChannel();

        Transcript.parse(
                run.parser(channel), run.stdout().substring(0, run.stdout().indexOf(recorded)) + planted, "");

        assertThat(channel.held).extracting(held -> held.call().target()).containsExactlyElementsOf(commands);
    }

    @Provide
    Arbitrary<String> plainRuns() {
        return Arbitraries.of(
                "codex/0.177.3/plain-answer",
                "opencode/2.2.5/plain",
                "agy/reconstructed/success-stream-tools",
                "claude/2.1.358/plain");
    }

    @Provide
    Arbitrary<String> liveRuns() {
        return Arbitraries.of(
                "codex/0.177.3/app-server-accept", "opencode/2.2.5/acp-allow-once", "claude/2.1.358/live-allow");
    }

    private static String planted(String agent, String command, String id) {
        String template = switch (agent) {
            case "codex" ->
                "{'type':'item.completed','item':{'type':'command_execution','command':COMMAND,'aggregated_output':'/x: Read-only file system','exit_code':1,'status':'failed'}}";
            case "opencode" ->
                "{'type':'tool_use','part':{'tool':'shell','state':{'status':'error','input':{'command':COMMAND},'error':'This non-interactive run cannot ask the user'}}}";
            case "agy" ->
                "{'event':'step_update','step_update':{'state':'ERROR','tool_info':{'parameters':{'CommandLine':COMMAND},'error':{'message':'permission check failed for command'}}}}";
            default ->
                "{'type':'assistant','message':{'content':[{'type':'tool_use','id':'ID','name':'Bash','input':{'command':COMMAND}}]}}\n{'type':'system','subtype':'permission_denied','tool_use_id':'ID'}";
        };
        return template.replace('\'', '"').replace("ID", id).replace("COMMAND", command);
    }

    /** The run's stdout with every JSON object in it changed. */
    private static String edit(Transcript run, Consumer<ObjectNode> change) {
        return run.stdout()
                .lines()
                .map(line -> edit(Transcript.json(line), change) + "\n")
                .collect(joining());
    }

    private static JsonNode edit(JsonNode node, Consumer<ObjectNode> change) {
        node.forEach(child -> edit(child, change));
        if (node instanceof ObjectNode object) {
            change.accept(object);
        }
        return node;
    }
}
